// Package backup copies a home's store and signing keys to one file, and back.
//
// The file is a tar archive of backup.json, drover.db and keys/*.pem. The first has
// the SHA-256 of the others, which have the names that they have in a home.
package backup

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

const (
	format        = 1
	manifestName  = "backup.json"
	storeName     = "drover.db"
	keysName      = "keys"
	keyPattern    = keysName + "/*.pem"
	manifestLimit = 1 << 20
)

var errNoBackup = errors.New("it is not a backup that drover wrote")

type manifest struct {
	Format    int       `json:"format"`
	Version   string    `json:"version"`
	CreatedAt time.Time `json:"createdAt"`
	// SHA256 has each file's, by its name.
	SHA256 map[string]string `json:"sha256"`
}

// pack writes the files that a manifest names, from a folder.
func pack(ctx context.Context, w io.Writer, m manifest, dir string) error {
	archive := tar.NewWriter(w)
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: m.CreatedAt.Truncate(time.Second)})
	}
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	if err := begin(manifestName, int64(len(data))); err != nil {
		return err
	}
	if _, err := archive.Write(data); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(m.SHA256)) {
		info, err := os.Stat(filepath.Join(dir, name))
		if err == nil {
			err = begin(name, info.Size())
		}
		if err == nil {
			_, err = copyFile(ctx, archive, filepath.Join(dir, name))
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// unpack writes an archive's files into an empty folder, and holds them to its manifest.
func unpack(ctx context.Context, r io.Reader, dir string) (m manifest, err error) {
	archive := tar.NewReader(r)
	header, err := archive.Next()
	if err != nil || header.Name != manifestName || json.NewDecoder(io.LimitReader(archive, manifestLimit)).Decode(&m) != nil || m.SHA256[storeName] == "" {
		return m, errNoBackup
	}
	if m.Format > format {
		return m, fmt.Errorf("drover %.40s wrote it in a newer format", m.Version)
	}
	if err := os.Mkdir(filepath.Join(dir, keysName), 0o700); err != nil {
		return m, err
	}
	sums := map[string]string{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return m, fmt.Errorf("it is damaged (%w)", err)
		}
		if isKey, _ := path.Match(keyPattern, header.Name); !isKey && header.Name != storeName {
			return m, errNoBackup
		}
		err = writeNew(filepath.Join(dir, header.Name), func(w io.Writer) (err error) {
			sums[header.Name], err = copySummed(ctx, w, archive)
			return err
		})
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return m, errors.New("it is cut short")
		} else if err != nil {
			return m, err
		}
	}
	if !maps.Equal(sums, m.SHA256) {
		return m, errors.New("it is damaged, since its files do not match their checksums")
	}
	return m, nil
}

// writeNew returns once an owner-only file is on disk.
func writeNew(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func copyFile(ctx context.Context, w io.Writer, path string) (sum string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return copySummed(ctx, w, file)
}

func copySummed(ctx context.Context, w io.Writer, r io.Reader) (sum string, err error) {
	hash := sha256.New()
	for err == nil {
		if err = ctx.Err(); err == nil {
			_, err = io.CopyN(io.MultiWriter(w, hash), r, 16<<20)
		}
	}
	if !errors.Is(err, io.EOF) {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
