package openapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const (
	maxSpecBytes = 64 << 20 // with all its files
	maxSpecFiles = 2000
	// filesKey is the member of a bundled document that holds the other files, by their paths.
	filesKey = "x-mcpolyglot-files"
)

// A bundler makes one document of an OpenAPI document and the files that it refers to, so that every $ref is a local one.
type bundler struct {
	main   string                                   // the document's own name in its folder
	open   func(name string) (io.ReadCloser, error) // takes a path below that folder
	room   int
	queue  []string
	unread map[string]error // by path; nil for those that were read
}

// readDocument returns a source's bundled document as JSON, and why any of its files is missing from it.
func (c *connector) readDocument(ctx context.Context) (jsontext.Value, map[string]error, error) {
	b := &bundler{room: maxSpecBytes, unread: map[string]error{}}
	if isWeb(c.source.Spec) {
		address, err := url.Parse(c.source.Spec)
		if err != nil {
			return nil, nil, errors.New("its URL is not valid")
		}
		b.main = path.Base(address.Path)
		b.open = func(name string) (io.ReadCloser, error) {
			if name == b.main {
				return c.download(ctx, address)
			}
			return c.download(ctx, address.ResolveReference(&url.URL{Path: "./" + name}))
		}
	} else {
		b.main = filepath.Base(c.source.Spec)
		b.open = func(name string) (io.ReadCloser, error) {
			if name == b.main {
				return os.Open(c.source.Spec)
			}
			return c.openBeside(name)
		}
	}
	document, err := b.bundle()
	return document, b.unread, err
}

// openBeside keeps a vendor's document from showing the model any other file: describe_operation prints what a $ref leads to.
func (c *connector) openBeside(name string) (io.ReadCloser, error) {
	base := strings.ToLower(path.Base(name))
	isConfig := strings.HasPrefix(base, "mcpolyglot.") || strings.EqualFold(base, filepath.Base(c.source.Origin.File))
	isHidden := strings.HasPrefix(name, ".") || strings.Contains(name, "/.")
	if isConfig || isHidden || !slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(base)) {
		return nil, errors.New("only JSON and YAML files are read, and no config or hidden file")
	}
	return os.OpenInRoot(filepath.Dir(c.source.Spec), filepath.FromSlash(name))
}

// download sends no credential but one in the document's own URL.
func (c *connector) download(ctx context.Context, address *url.URL) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, errors.New("its URL is not valid")
	}
	newCredential(schema.APIAuth{}, request.URL).sign(request)
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	response.Body.Close()
	if isRedirect(response) {
		return nil, fmt.Errorf("its URL answers with a redirect (%d), which is not followed: give the final URL", response.StatusCode)
	}
	return nil, fmt.Errorf("its URL answers with status %d", response.StatusCode)
}

func (b *bundler) bundle() (jsontext.Value, error) {
	document, err := b.read(b.main)
	if err != nil || len(b.queue) == 0 || document.Kind() != '{' {
		return document, err
	}
	var members [][]byte
	for i := 0; i < len(b.queue); i++ { // reading a file adds to the queue
		name := b.queue[i]
		file, err := b.read(name)
		if b.unread[name] = err; err == nil {
			members = append(members, slices.Concat(stringNode(name).raw, []byte(":"), file))
		}
	}
	return slices.Concat(document[:len(document)-1], []byte(`,"`+filesKey+`":{`), bytes.Join(members, []byte(",")), []byte("}}")), nil
}

// read returns one file as JSON, with its references pointing into the bundle.
func (b *bundler) read(name string) (jsontext.Value, error) {
	file, err := b.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(b.room)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > b.room {
		return nil, fmt.Errorf("it is larger than %d MB", maxSpecBytes>>20)
	}
	raw := jsontext.Value(bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))))
	if !raw.IsValid(lenient) {
		if raw, err = yamlToJSON(data); err != nil {
			return nil, fmt.Errorf("it is neither JSON nor YAML: %w", err)
		}
	}
	b.room = max(b.room-max(len(data), len(raw)), 0)
	// Most documents are one file, and large ones have many thousands of local references.
	references := compiled(`"\$ref"\s*:\s*"(?:[^"\\]|\\.)*"`)
	if name == b.main {
		references = compiled(`"\$ref"\s*:\s*"[^#"\\](?:[^"\\]|\\.)*"`)
	}
	return references.ReplaceAllFunc(bytes.TrimSpace(raw), func(member []byte) []byte {
		_, value, _ := bytes.Cut(member, []byte(":"))
		ref := connectors.ScalarOf(bytes.TrimSpace(value)).Text
		return slices.Concat([]byte(`"$ref":`), stringNode(b.relocate(name, ref)).raw)
	}), nil
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// relocate returns what a reference in a file becomes. One that leaves the document's folder stays as it is, and is not followed.
func (b *bundler) relocate(from, ref string) string {
	address, pointer, _ := strings.Cut(ref, "#")
	name := from
	if address != "" {
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "" || u.Host != "" || u.RawQuery != "" || path.IsAbs(u.Path) {
			return ref
		}
		name = path.Join(path.Dir(from), u.Path)
	}
	if name == b.main {
		return "#" + pointer
	}
	if _, seen := b.unread[name]; !seen {
		if hasDotSegment(name) || len(b.queue) == maxSpecFiles {
			return ref
		}
		b.queue, b.unread[name] = append(b.queue, name), nil
	}
	return "#/" + filesKey + "/" + url.PathEscape(pointerEscapes.Replace(name)) + pointer
}
