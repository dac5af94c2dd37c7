// Drive has a provider make a file and delete it, with no OpenTofu, HCL or state.
//
//	go run ./examples/drive greeting.txt
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/install"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: drive FILE")
	}
	where := install.Options{CacheDir: filepath.Join(".nigari", "providers"), Env: os.Environ()}
	if err := drive(context.Background(), where, os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func drive(ctx context.Context, where install.Options, path string, out io.Writer) error {
	installer := install.New(where)
	defer installer.Close()
	program, err := installer.Provider(ctx, install.Request{Source: "hashicorp/local", Version: "~> 2.0"})
	if err != nil {
		return err
	}
	local, err := tofu.Start(ctx, program.Path, tofu.Options{})
	if err != nil {
		return err
	}
	defer local.Close()
	if err := local.Configure(ctx, cty.EmptyObjectVal); err != nil {
		return err
	}

	// A real program stores the object, as JSON: it is the only record of what was made.
	file, err := local.Create(ctx, "local_file", cty.ObjectVal(map[string]cty.Value{
		"filename": cty.StringVal(path),
		"content":  cty.StringVal("hello"),
	}))
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "made, with the MD5", file.Value.GetAttr("content_md5").AsString())

	if err := local.Delete(ctx, file); err != nil {
		return err
	}
	if _, err = local.Read(ctx, file); errors.Is(err, tofu.ErrNotFound) {
		fmt.Fprintln(out, "gone")
		return nil
	}
	return err
}
