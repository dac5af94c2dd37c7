// Platform is a database service with nigari inside it. Teams ask for a database with
// PUT /databases/NAME, and a large one waits for an approver, who uses the console at /infra/.
//
//	DATABASE_URL=postgres://… PASSWORD_DEV=… PASSWORD_OPS=… platform 127.0.0.1:8080
package main

import (
	"context"
	"errors"
	"log"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/state/pgstate"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: platform ADDRESS")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(address string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	backend, err := pgstate.Open(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer backend.Close()
	engine, err := nigari.Open(ctx, nigari.Options{Backend: backend, Create: true, Env: os.Environ()})
	if err != nil {
		return err
	}
	defer engine.Close()

	scheduler := schedule.New(engine.Engine, schedule.Options{Drain: 5 * time.Minute})
	handler, err := newService(engine.Engine, passwords{"dev": os.Getenv("PASSWORD_DEV"), "ops": os.Getenv("PASSWORD_OPS")})
	if err != nil {
		return err
	}
	server := &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 2)
	go func() { failed <- server.ListenAndServe(); stop() }()
	go func() { failed <- announce(ctx, engine.Engine); stop() }()
	scheduler.Run(ctx)
	return errors.Join(<-failed, server.Close())
}

// announce logs each transition that is kept. A real platform would store the last one's Cursor.
func announce(ctx context.Context, engine *workspace.Engine) error {
	for t, err := range engine.Watch(ctx, "") {
		if err == nil {
			log.Println(t.Type, t.Object.Key.Name, t.By)
		} else if ctx.Err() == nil {
			return err
		}
	}
	return nil
}
