package snapshot

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io/fs"
	"path/filepath"
	"strings"
)

// This file stores a table as parts, each an object with a run of rows. A part ends after a path whose hash says so.
// A change to one file therefore changes one part, and the snapshots of a workspace share all their others.
//
// A row is a list of varints, and then bytes:
//
//	how much of its path is that of the row before, and the length of the rest
//	kind, source, 1 if it has a stamp, mode, and the length of its digest
//	size, inode and time, each less that of the row before
//	the rest of the path, and the digest
//
// Paths are relative to the workspace.

// rowsPerPart is an average.
const rowsPerPart = 1024

var errDamagedPart = errors.New("a snapshot's list of files is damaged")

// putTable stores a workspace's table, and returns the reference of its list.
func (s Store) putTable(root string, rows table) (string, error) {
	var parts []table
	start := 0
	digest := fnv.New32a()
	for i := range rows {
		digest.Reset()
		_, _ = digest.Write([]byte(rows[i].path)) // Writing to a hash cannot fail.
		if digest.Sum32()%rowsPerPart == 0 || i == len(rows)-1 {
			parts = append(parts, rows[start:i+1])
			start = i + 1
		}
	}

	list := pathList{Root: root, Parts: make([]string, len(parts))}
	err := inParallel(len(parts), func(i int) (err error) {
		list.Parts[i], err = s.put(encodePart(root, parts[i]))
		return err
	})
	if err != nil {
		return "", err
	}
	return s.putList(list)
}

// prefixOf returns what the path of everything in a folder starts with.
func prefixOf(folder string) string {
	return strings.TrimSuffix(folder, string(filepath.Separator)) + string(filepath.Separator)
}

func encodePart(root string, rows table) []byte {
	const usualRowSize = 40
	data := make([]byte, 0, len(rows)*usualRowSize)
	prefix := prefixOf(root)
	last := &row{path: prefix}
	for i := range rows {
		r := &rows[i]
		shared := len(prefix)
		for shared < min(len(r.path), len(last.path)) && r.path[shared] == last.path[shared] {
			shared++
		}
		var hasStamp int64
		if r.hasStamp {
			hasStamp = 1
		}

		for _, number := range [...]int64{
			int64(shared - len(prefix)), int64(len(r.path) - shared),
			int64(r.kind), int64(r.source), hasStamp, int64(r.mode), int64(r.digestSize),
			r.stamp.size - last.stamp.size, int64(r.stamp.inode - last.stamp.inode), r.stamp.time - last.stamp.time,
		} {
			data = binary.AppendVarint(data, number)
		}
		data = append(data, r.path[shared:]...)
		data = append(data, r.digest[:r.digestSize]...)
		last = r
	}
	return data
}

// decodePart gives each row to visit.
func decodePart(root string, data []byte, visit func(row)) error {
	prefix := prefixOf(root)
	reader := partReader{rest: data}
	last := row{path: prefix}
	for len(reader.rest) > 0 {
		shared := len(prefix) + reader.count(len(last.path)-len(prefix))
		added := reader.count(len(data))

		var r row
		r.kind = uint8(reader.count(len(rowKinds) - 1))
		r.source = source(reader.count(int(inGit)))
		r.hasStamp = reader.count(1) == 1
		r.mode = fs.FileMode(reader.count(int(fs.ModePerm)))
		digestSize := reader.count(len(r.digest))
		r.stamp.size = last.stamp.size + reader.number()
		r.stamp.inode = last.stamp.inode + uint64(reader.number())
		r.stamp.time = last.stamp.time + reader.number()
		r.path = last.path[:shared] + string(reader.bytes(added))
		r.setContent(r.source, reader.bytes(digestSize))

		if reader.isDamaged {
			return errDamagedPart
		}
		visit(r)
		last = r
	}
	return nil
}

// partReader returns zeros once it has met what no part can hold.
type partReader struct {
	rest      []byte
	isDamaged bool
}

func (p *partReader) number() int64 {
	number, size := binary.Varint(p.rest)
	if size <= 0 {
		p.isDamaged = true
		return 0
	}
	p.rest = p.rest[size:]
	return number
}

func (p *partReader) count(most int) int {
	number := p.number()
	if number < 0 || number > int64(most) {
		p.isDamaged = true
		return 0
	}
	return int(number)
}

func (p *partReader) bytes(size int) []byte {
	if size > len(p.rest) {
		p.isDamaged = true
		return nil
	}
	taken := p.rest[:size]
	p.rest = p.rest[size:]
	return taken
}

// eachRow gives visit the rows of a list that is a workspace's, in order. One of format 1 has entries and no parts.
func (s Store) eachRow(list pathList, visit func(row)) error {
	for _, entry := range list.Entries {
		visit(rowOf(filepath.Join(list.Root, string(entry.Path)), entry))
	}
	for _, ref := range list.Parts {
		data, err := s.get(ref)
		if err != nil {
			return err
		}
		if err := decodePart(list.Root, data, visit); err != nil {
			return err
		}
	}
	return nil
}

func (s Store) tableOf(list pathList) (table, error) {
	var rows table
	err := s.eachRow(list, func(r row) { rows = append(rows, r) })
	return rows, err
}

func (s Store) getTable(ref string) (table, error) {
	list, err := s.getList(ref)
	if err != nil {
		return nil, err
	}
	return s.tableOf(list)
}
