package history

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
)

// Rotations returns a log and the files that it was rotated into: audit.log.1, audit.log-20270101.gz, audit-2027-01-01.log and the like.
func Rotations(path string) ([]string, error) {
	folder, name := filepath.Split(path)
	extension := filepath.Ext(name)
	const mark = `[._-][0-9][0-9T:._-]*`
	whole, stem := regexp.QuoteMeta(name), regexp.QuoteMeta(strings.TrimSuffix(name, extension))
	rotated := regexp.MustCompile(`^(` + whole + `(` + mark + `|\.old)?|` + stem + mark + regexp.QuoteMeta(extension) + `)(\.(gz|zst|xz|bz2))?$`)

	entries, err := os.ReadDir(filepath.Clean(folder))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		found := filepath.Join(folder, entry.Name())
		// While gzip runs, both files exist and hold the same lines.
		beingCompressed := entry.Name() != name+".gz" && slices.Contains(paths, strings.TrimSuffix(found, ".gz"))
		if !entry.IsDir() && !beingCompressed && rotated.MatchString(entry.Name()) {
			paths = append(paths, found)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("there is no audit log at %s; name one with --file", path)
	}
	return paths, nil
}

// A logFile is an open log. All are opened before any is read, so that a rotation meanwhile loses nothing.
type logFile struct {
	path  string
	file  *os.File
	info  os.FileInfo
	text  *bufio.Reader
	first string // the time of its first line, as written
}

var (
	gzipMagic   = []byte{0x1f, 0x8b}
	otherMagics = [][]byte{{0x28, 0xb5, 0x2f, 0xfd}, {0xfd, '7', 'z', 'X', 'Z'}, []byte("BZh"), []byte("PK\x03\x04")}
	firstTime   = lazy.Regexp(`"ts": ?"([^"]+)"`)
)

func openLog(path string) (*logFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	log := &logFile{path: path, file: file}
	if err := log.start(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return log, nil
}

func (f *logFile) start() (err error) {
	if f.info, err = f.file.Stat(); err != nil {
		return err
	}
	if f.info.IsDir() {
		return errors.New("it is a folder; name the files in it")
	}
	stored := bufio.NewReader(f.file)
	var content io.Reader = stored
	magic, _ := stored.Peek(8) // a shorter file is plain text
	startsWith := func(prefix []byte) bool { return bytes.HasPrefix(magic, prefix) }
	if slices.ContainsFunc(otherMagics, startsWith) {
		return errors.New("it is compressed, but not with gzip; unpack it first")
	}
	if startsWith(gzipMagic) {
		if content, err = gzip.NewReader(stored); err != nil {
			return err
		}
	}
	f.text = bufio.NewReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	head, _ := f.text.Peek(f.text.Size()) // an error shows again when the file is read
	if match := firstTime().FindSubmatch(head); match != nil {
		f.first = string(match[1])
	}
	return nil
}

// openLogs opens each file once, and sorts them oldest first.
func openLogs(paths []string) ([]*logFile, error) {
	var logs []*logFile
	for _, path := range paths {
		log, err := openLog(path)
		if err != nil {
			closeLogs(logs)
			return nil, err
		}
		if slices.ContainsFunc(logs, func(other *logFile) bool { return os.SameFile(other.info, log.info) }) {
			log.file.Close()
			continue
		}
		logs = append(logs, log)
	}
	slices.SortStableFunc(logs, func(a, b *logFile) int { return strings.Compare(a.first, b.first) })
	return logs, nil
}

func closeLogs(logs []*logFile) {
	for _, log := range logs {
		log.file.Close()
	}
}
