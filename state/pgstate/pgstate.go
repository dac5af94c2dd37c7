// Package pgstate keeps a store in PostgreSQL.
//
// Each object is one row of the table nigari_objects, and each call is one statement. The table's
// primary key decides between writers that race, so nothing depends on a session or an advisory
// lock. The first write creates the table, in the first schema of the search path: to keep several
// stores in one database, give each a schema of its own.
package pgstate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/nigari-dev/nigari/state"
)

// maxObject stays below the gigabyte that PostgreSQL takes in one message.
const maxObject = 1000 << 20

// The collation "C" lists names in byte order, whatever the database's language is.
const createTable = `CREATE TABLE IF NOT EXISTS nigari_objects (
	name    text COLLATE "C" PRIMARY KEY,
	created timestamptz NOT NULL DEFAULT clock_timestamp(),
	content bytea NOT NULL)`

// A Backend is a table in PostgreSQL, as a [state.Backend]. It holds an object in memory while it
// reads or writes it.
type Backend struct{ pool *pgxpool.Pool }

// Open takes a URL such as postgres://nigari@db.internal/infra?search_path=prod, and connects when
// it is first used. The query, the PG* variables and ~/.pgpass are as [pgxpool.ParseConfig] describes.
func Open(ctx context.Context, url string) (*Backend, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err // pgx leaves the password out
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 16
	}
	config.AfterConnect = prepareSession
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Backend{pool}, nil
}

// prepareSession rules out the settings under which a write could be lost or a read be stale.
func prepareSession(ctx context.Context, conn *pgx.Conn) error {
	var standby bool
	if err := conn.QueryRow(ctx, "SELECT pg_is_in_recovery()").Scan(&standby); err != nil {
		return err
	}
	if standby {
		return errors.New("this PostgreSQL is a standby, which may lag behind; name the primary")
	}
	_, err := conn.Exec(ctx, `SET default_transaction_isolation = 'read committed';
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}

// Close ends the connections.
func (b *Backend) Close() error {
	b.pool.Close()
	return nil
}

// Create implements [state.Backend].
func (b *Backend) Create(ctx context.Context, name string, content io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(content, maxObject+1))
	if err != nil {
		return err
	}
	if len(data) > maxObject {
		return fmt.Errorf("%w: PostgreSQL takes %d MiB in one object", state.ErrTooLarge, maxObject>>20)
	}
	if err = b.insert(ctx, name, data); !tableMissing(err) {
		return err
	}
	// Of two that create the table at once, one may fail although the table is then there.
	_, creating := b.pool.Exec(ctx, createTable)
	if err = b.insert(ctx, name, data); tableMissing(err) && creating != nil {
		return fmt.Errorf("creating the table nigari_objects: %w", creating)
	}
	return err
}

func (b *Backend) insert(ctx context.Context, name string, data []byte) error {
	result, err := b.pool.Exec(ctx, "INSERT INTO nigari_objects (name, content) VALUES ($1, $2) ON CONFLICT DO NOTHING", name, data)
	if err == nil && result.RowsAffected() == 0 {
		return state.ErrExists
	}
	return err
}

// Open implements [state.Backend].
func (b *Backend) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	object := state.Object{Name: name}
	var data []byte
	err := b.pool.QueryRow(ctx, "SELECT created, content FROM nigari_objects WHERE name = $1", name).Scan(&object.Time, &data)
	if errors.Is(err, pgx.ErrNoRows) || tableMissing(err) {
		return nil, state.Object{}, state.ErrNotFound
	} else if err != nil {
		return nil, state.Object{}, err
	}
	object.Size = int64(len(data))
	return io.NopCloser(bytes.NewReader(data)), object, nil
}

// List implements [state.Backend].
func (b *Backend) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	// Every character of a name sorts before "~". A range, unlike LIKE, always uses the index.
	rows, _ := b.pool.Query(ctx, `SELECT name, octet_length(content), created FROM nigari_objects
		WHERE name >= $1 AND name < $2 AND name > $3 ORDER BY name LIMIT NULLIF($4::bigint, 0)`, prefix, prefix+"~", after, limit)
	objects, err := pgx.CollectRows(rows, pgx.RowToStructByPos[state.Object]) // it returns Query's error too
	if tableMissing(err) {
		return nil, nil
	}
	return objects, err
}

// Delete implements [state.Backend].
func (b *Backend) Delete(ctx context.Context, name string) error {
	if _, err := b.pool.Exec(ctx, "DELETE FROM nigari_objects WHERE name = $1", name); !tableMissing(err) {
		return err
	}
	return nil
}

func tableMissing(err error) bool {
	const undefinedTable = "42P01"
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == undefinedTable
}
