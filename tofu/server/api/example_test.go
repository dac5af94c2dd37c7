package api_test

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func Example() {
	problem := &api.Problem{}
	_ = json.Unmarshal([]byte(`{"status": 404, "code": "not_found", "detail": "there is no workspace \"app\""}`), problem)
	fmt.Println(problem, errors.Is(problem, workspace.ErrNotFound))
	// Output: there is no workspace "app" true
}
