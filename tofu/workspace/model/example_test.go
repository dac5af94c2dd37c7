package model_test

import (
	"fmt"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

func Example() {
	report := model.Report{
		{Key: manifest.Key{Name: "network"}, Outcome: model.Applied},
		{Key: manifest.Key{Name: "app"}, Outcome: model.Failed, Message: "quota exceeded"},
	}
	fmt.Println(report.Failed(), report.Err())
	// Output: true workspace app: quota exceeded
}
