package connectors

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

const maxPathBytes = 32 << 20

// PathsTooLong reports whether the paths of all the values in a JSON text, written out, would be too
// much to handle. One long name above many values makes them far larger than the text.
func PathsTooLong(raw []byte) bool {
	if len(raw)*len(raw) < maxPathBytes {
		return false
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(raw))
	lengths, total := []int{0}, 0 // of the path at each depth
	for total <= maxPathBytes {
		token, err := d.ReadToken()
		if err != nil {
			return false
		}
		depth := d.StackDepth()
		if depth == len(lengths) {
			lengths = append(lengths, lengths[depth-1]+1)
		}
		lengths = lengths[:depth+1]
		if kind, read := d.StackIndex(depth); kind == '{' && read%2 == 1 {
			lengths[depth] = lengths[depth-1] + 1 + len(token.String())
		} else {
			total += lengths[depth]
		}
	}
	return true
}
