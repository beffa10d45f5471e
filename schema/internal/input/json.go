package input

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/schema/internal/problem"
	"github.com/mcpolyglot/mcpolyglot/schema/internal/tree"
)

type jsonReader struct {
	*Reader
	file    *tree.File
	decoder *jsontext.Decoder
	// The position that has been counted up to.
	offset, line, lineStart int
}

func (r *Reader) readJSON(f *tree.File) []*tree.Node {
	j := &jsonReader{Reader: r, file: f, line: 1}
	j.decoder = jsontext.NewDecoder(bytes.NewBuffer(f.Data), jsontext.AllowDuplicateNames(true))
	root := j.nodeAtNextToken()
	err := j.fill(root)
	if err == nil {
		if _, err = j.decoder.ReadToken(); err == io.EOF {
			return []*tree.Node{root}
		} else if err == nil {
			err = errors.New("more follows the closing brace")
		}
	}
	offset := int(j.decoder.InputOffset())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), syntax.Err
	}
	message := "not valid JSON: " + err.Error()
	if err == io.EOF {
		message = "the file is empty"
	} else if rest := f.Data[min(offset, len(f.Data)):]; len(rest) > 0 && bytes.ContainsAny(rest[:1], "/,'#") {
		message += "; JSON has no comments, trailing commas or single quotes, but YAML and CUE do"
	}
	r.unreadable(problem.At(j.nodeAt(offset), message))
	return nil
}

func (r *jsonReader) nodeAt(offset int) *tree.Node {
	for ; r.offset < min(offset, len(r.file.Data)); r.offset++ {
		if r.file.Data[r.offset] == '\n' {
			r.line, r.lineStart = r.line+1, r.offset+1
		}
	}
	return &tree.Node{File: r.file, Line: int32(r.line), Column: int32(r.offset - r.lineStart + 1)}
}

func (r *jsonReader) nodeAtNextToken() *tree.Node {
	rest := bytes.TrimLeft(r.file.Data[r.decoder.InputOffset():], ", \t\r\n")
	return r.nodeAt(len(r.file.Data) - len(rest))
}

func (r *jsonReader) fill(n *tree.Node) error {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"':
		n.Kind, n.Text = tree.StringNode, token.String()
	case '0':
		n.Kind, n.Text = tree.NumberNode, token.String()
	case 't', 'f':
		n.Kind, n.Text = tree.BoolNode, token.String()
	case '[':
		n.Kind = tree.ListNode
		return r.fillKids(n, ']')
	case '{':
		n.Kind = tree.ObjectNode
		defer r.dropRepeatedKeys(n)
		return r.fillKids(n, '}')
	}
	return nil
}

func (r *jsonReader) fillKids(n *tree.Node, end jsontext.Kind) error {
	if r.decoder.StackDepth() > tree.MaxDepth {
		return errors.New(tooDeep)
	}
	for r.decoder.PeekKind() != end {
		kid := r.nodeAtNextToken()
		if n.Kind == tree.ObjectNode {
			key, err := r.decoder.ReadToken()
			if err != nil {
				return err
			}
			kid.Key = key.String()
		}
		n.Add(kid)
		if err := r.fill(kid); err != nil {
			return err
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}
