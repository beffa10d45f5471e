package schema

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

type jsonReader struct {
	*loader
	file    *file
	decoder *jsontext.Decoder
	// The position that has been counted up to.
	offset, line, lineStart int
}

func (l *loader) readJSON(f *file) []*node {
	r := &jsonReader{loader: l, file: f, line: 1}
	r.decoder = jsontext.NewDecoder(bytes.NewBuffer(f.data), jsontext.AllowDuplicateNames(true))
	root := r.nodeAtNextToken()
	err := r.fill(root)
	if err == nil {
		if _, err = r.decoder.ReadToken(); err == io.EOF {
			return []*node{root}
		} else if err == nil {
			err = errors.New("more follows the closing brace")
		}
	}
	offset := int(r.decoder.InputOffset())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), syntax.Err
	}
	message := "not valid JSON: " + err.Error()
	if err == io.EOF {
		message = "the file is empty"
	} else if rest := f.data[min(offset, len(f.data)):]; len(rest) > 0 && bytes.ContainsAny(rest[:1], "/,'#") {
		message += "; JSON has no comments, trailing commas or single quotes, but YAML and CUE do"
	}
	l.unreadable(problemAt(r.nodeAt(offset), message))
	return nil
}

func (r *jsonReader) nodeAt(offset int) *node {
	for ; r.offset < min(offset, len(r.file.data)); r.offset++ {
		if r.file.data[r.offset] == '\n' {
			r.line, r.lineStart = r.line+1, r.offset+1
		}
	}
	return &node{file: r.file, line: int32(r.line), column: int32(r.offset - r.lineStart + 1)}
}

func (r *jsonReader) nodeAtNextToken() *node {
	rest := bytes.TrimLeft(r.file.data[r.decoder.InputOffset():], ", \t\r\n")
	return r.nodeAt(len(r.file.data) - len(rest))
}

func (r *jsonReader) fill(n *node) error {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"':
		n.kind, n.text = stringNode, token.String()
	case '0':
		n.kind, n.text = numberNode, token.String()
	case 't', 'f':
		n.kind, n.text = boolNode, token.String()
	case '[':
		n.kind = listNode
		return r.fillKids(n, ']')
	case '{':
		n.kind = objectNode
		defer r.dropRepeatedKeys(n)
		return r.fillKids(n, '}')
	}
	return nil
}

func (r *jsonReader) fillKids(n *node, end jsontext.Kind) error {
	if r.decoder.StackDepth() > maxDepth {
		return errors.New(tooDeep)
	}
	for r.decoder.PeekKind() != end {
		kid := r.nodeAtNextToken()
		if n.kind == objectNode {
			key, err := r.decoder.ReadToken()
			if err != nil {
				return err
			}
			kid.key = key.String()
		}
		n.add(kid)
		if err := r.fill(kid); err != nil {
			return err
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}
