package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"

	"github.com/nigari-dev/nigari/state"
)

// The collation gives the byte order that List promises.
const createTable = `CREATE TABLE IF NOT EXISTS objects (
	name text COLLATE "C" PRIMARY KEY, content bytea NOT NULL, created timestamptz NOT NULL DEFAULT now())`

// table is a [state.Backend] in PostgreSQL. Locks, history and encryption are the store's work.
type table struct{ db *sql.DB }

func (t table) Create(ctx context.Context, name string, content io.Reader) error {
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	err = t.db.QueryRowContext(ctx, `INSERT INTO objects VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING name`, name, data).Scan(&name)
	if errors.Is(err, sql.ErrNoRows) {
		return state.ErrExists
	}
	return err
}

func (t table) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	var data []byte
	o := state.Object{Name: name}
	err := t.db.QueryRowContext(ctx, `SELECT content, length(content), created FROM objects WHERE name = $1`, name).Scan(&data, &o.Size, &o.Time)
	if errors.Is(err, sql.ErrNoRows) {
		err = state.ErrNotFound
	}
	return io.NopCloser(bytes.NewReader(data)), o, err
}

func (t table) List(ctx context.Context, prefix, after string, limit int) (objects []state.Object, err error) {
	rows, err := t.db.QueryContext(ctx, `SELECT name, length(content), created FROM objects
		WHERE starts_with(name, $1) AND name > $2 ORDER BY name LIMIT nullif($3, 0)`, prefix, after, limit)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var o state.Object
		if err := rows.Scan(&o.Name, &o.Size, &o.Time); err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	return objects, rows.Err()
}

func (t table) Delete(ctx context.Context, name string) error {
	_, err := t.db.ExecContext(ctx, `DELETE FROM objects WHERE name = $1`, name)
	return err
}
