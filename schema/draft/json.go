package draft

import (
	"encoding/json"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// MarshalJSON writes the node's value, without its comments.
func (n *Node) MarshalJSON() ([]byte, error) {
	switch {
	case n.Shape == List:
		return json.Marshal(append([]*Node{}, n.Children...))
	case n.Shape == Map:
		fields := map[string]*Node{}
		for _, child := range n.Children {
			fields[child.Key] = child
		}
		return json.Marshal(fields)
	case n.Value.Kind == schema.String:
		return json.Marshal(n.Value.Text)
	case n.Value.Kind == schema.Null:
		return []byte("null"), nil
	}
	return []byte(n.Value.Text), nil
}
