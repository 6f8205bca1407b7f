package store

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"testing/fstest"
)

// ErrNewerStore means that a later version of drover wrote the store.
var ErrNewerStore = errors.New("a newer version of drover wrote this store")

//go:embed migrations/*.sql
var migrationFiles embed.FS

// A dialect lists pairs of words to replace in the migrations for one database. They are swapped as text
// because released migrations are never edited, and goose substitutes only in a file that asks for it.
type dialect []string

var (
	// SQLite keeps a table and its key apart unless told otherwise, and a commit pays
	// for each page that it touches.
	forSQLite = dialect{"BIGINT /* ROWID */", "INTEGER", "/* WITHOUT ROWID */", "WITHOUT ROWID"}
	// A search by prefix needs the order of bytes, whatever the database's locale.
	// What only PostgreSQL needs is a comment to SQLite.
	forPostgres = dialect{" TEXT", ` TEXT COLLATE "C"`, "/* POSTGRES", "", "POSTGRES */", ""}
)

func migrations(words dialect) fs.FS {
	translate := strings.NewReplacer(words...)
	files := fstest.MapFS{}
	entries, _ := migrationFiles.ReadDir("migrations") // They are embedded.
	for _, entry := range entries {
		text, _ := migrationFiles.ReadFile("migrations/" + entry.Name())
		files[entry.Name()] = &fstest.MapFile{Data: []byte(translate.Replace(string(text)))}
	}
	return files
}

func latestVersion() (latest int64) {
	files, _ := fs.ReadDir(migrationFiles, "migrations") // They are embedded.
	for _, file := range files {
		number, _, _ := strings.Cut(file.Name(), "_")
		version, _ := strconv.ParseInt(number, 10, 64)
		latest = max(latest, version)
	}
	return latest
}

func errNewer(current, latest int64) error {
	return fmt.Errorf("%w (format %d, and this one reads up to %d)", ErrNewerStore, current, latest)
}
