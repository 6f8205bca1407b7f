// Package gitfile reads and writes the small formats in a git folder without
// running git, which would obey a config that an agent may have written. It does
// no I/O, and takes any bytes.
package gitfile

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Format is the hash by which a repository names its objects.
type Format string

// The formats, as git's config spells them.
const (
	SHA1   Format = "sha1"
	SHA256 Format = "sha256"
)

// Hash returns a new hash of the kind that names objects.
func (f Format) Hash() hash.Hash {
	if f == SHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// BlobID is git's name for a file's content.
func (f Format) BlobID(content string) string {
	h := f.Hash()
	fmt.Fprintf(h, "blob %d\x00%s", len(content), content)
	return hex.EncodeToString(h.Sum(nil))
}

// An Index has the entries of each path: one, or one for each side of a conflict.
type Index map[string][]Entry

// An Entry is one staged file.
type Entry struct {
	ID string
	// stat is what git last saw on the disk, with the mode.
	stat            [statSize]byte
	flags, extended uint16
}

const (
	headerSize = 12
	statSize   = 40
	// The places of some fields in a stat.
	modTimeAt, modeAt, sizeAt = 8, 24, 36

	nameMask     = 0x0fff
	extendedFlag = 0x4000
)

// ErrIndex means that an index is damaged, or is split or sparse.
var ErrIndex = errors.New("the index is in a form that drover does not read")

var bigEndian = binary.BigEndian

// ParseIndex reads versions 2 to 4. No data at all is an empty index.
func ParseIndex(data []byte, format Format) (Index, error) {
	index, idSize := Index{}, format.Hash().Size()
	if len(data) == 0 {
		return index, nil
	}
	if len(data) < headerSize+idSize || string(data[:4]) != "DIRC" {
		return nil, ErrIndex
	}
	version, rest, path := bigEndian.Uint32(data[4:]), data[headerSize:len(data)-idSize], ""
	if version < 2 || version > 4 {
		return nil, ErrIndex
	}
	count := bigEndian.Uint32(data[8:])
	index = make(Index, min(int(count), len(rest)/statSize))
	for range count {
		at := statSize + idSize + 2
		if len(rest) < at+2 {
			return nil, ErrIndex
		}
		entry := Entry{stat: [statSize]byte(rest), ID: hex.EncodeToString(rest[statSize : at-2]), flags: bigEndian.Uint16(rest[at-2:]) &^ nameMask}
		if entry.flags&extendedFlag != 0 {
			entry.extended, at = bigEndian.Uint16(rest[at:]), at+2
		}
		dropped := len(path)
		if version == 4 {
			dropped, at = readOffset(rest, at)
		}
		name, _, ended := bytes.Cut(rest[at:], []byte{0})
		if at += len(name) + 1; version < 4 {
			at = (at + 7) &^ 7
		}
		if !ended || dropped < 0 || dropped > len(path) || at > len(rest) {
			return nil, ErrIndex
		}
		path, rest = path[:len(path)-dropped]+string(name), rest[at:]
		index[path] = append(index[path], entry)
	}
	// An extension whose name is in lower case changes what the entries mean.
	for len(rest) >= 8 {
		size := uint64(bigEndian.Uint32(rest[4:])) + 8
		if rest[0] >= 'a' || size > uint64(len(rest)) {
			return nil, ErrIndex
		}
		rest = rest[size:]
	}
	return index, nil
}

// readOffset reads git's own kind of varint.
func readOffset(data []byte, at int) (value, next int) {
	for ; at < len(data); at++ {
		if value = value<<7 | int(data[at]&0x7f); data[at] < 0x80 {
			return value, at + 1
		}
		value++
	}
	return -1, at
}

// Bytes writes version 3, without the extensions, which git makes again.
func (x Index) Bytes(format Format) []byte {
	data, count := []byte("DIRC\x00\x00\x00\x03\x00\x00\x00\x00"), uint32(0)
	for _, path := range slices.Sorted(maps.Keys(x)) {
		for _, entry := range x[path] {
			start := len(data)
			data, _ = hex.AppendDecode(append(data, entry.stat[:]...), []byte(entry.ID)) // ParseIndex made it.
			data = bigEndian.AppendUint16(data, entry.flags|uint16(min(len(path), nameMask)))
			if entry.flags&extendedFlag != 0 {
				data = bigEndian.AppendUint16(data, entry.extended)
			}
			data = append(data, path...)
			data = append(data, make([]byte, 8-(len(data)-start)%8)...)
			count++
		}
	}
	bigEndian.PutUint32(data[8:], count)
	h := format.Hash()
	h.Write(data)
	return h.Sum(data)
}

// Same reports whether two indexes stage the same at a path.
func (x Index) Same(other Index, path string) bool {
	return slices.EqualFunc(x[path], other[path], func(a, b Entry) bool {
		return a.ID == b.ID && a.flags == b.flags && a.extended == b.extended && a.field(modeAt) == b.field(modeAt)
	})
}

// Differences lists the paths at which two indexes stage something else, in order.
func (x Index) Differences(other Index) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(x)), maps.Keys(other))
	all = slices.DeleteFunc(all, func(path string) bool { return x.Same(other, path) })
	slices.Sort(all)
	return slices.Compact(all)
}

// Folders returns those that hold a staged file, at any depth.
func (x Index) Folders() map[string]bool {
	folders := map[string]bool{}
	for path := range x {
		for end := strings.LastIndexByte(path, '/'); end > 0 && !folders[path[:end]]; end = strings.LastIndexByte(path[:end], '/') {
			folders[path[:end]] = true
		}
	}
	return folders
}

// Describes reports whether a file has the size and the time that git saw.
func (e Entry) Describes(size int64, modTime time.Time) bool {
	return e.field(sizeAt) == uint32(size) && modTime.Equal(time.Unix(int64(e.field(modTimeAt)), int64(e.field(modTimeAt+4))))
}

func (e Entry) field(at int) uint32 { return bigEndian.Uint32(e.stat[at:]) }
