// Backend copies a store from a directory into a backend of its own, a PostgreSQL table.
// Its test holds that backend to the conformance suite.
//
//	go run ./examples/backend .nigari postgres://localhost/nigari
package main

import (
	"context"
	"database/sql"
	"log"
	"os"

	_ "github.com/lib/pq" // the driver

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/filestate"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: backend DIR URL")
	}
	ctx := context.Background()
	from, err := filestate.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	to, err := open(ctx, os.Args[2])
	if err == nil {
		err = state.Copy(ctx, from, to, nil)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func open(ctx context.Context, url string) (table, error) {
	db, err := sql.Open("postgres", url)
	if err == nil {
		db.SetMaxOpenConns(8)
		db.SetMaxIdleConns(8)
		_, err = db.ExecContext(ctx, createTable)
	}
	return table{db}, err
}
