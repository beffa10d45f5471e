package openapi

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

func yamlToJSON(data []byte) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return nil, errors.New("it is empty")
	}
	c := converter{out: make([]byte, 0, len(data)), budget: 2*len(data) + 4<<20}
	err := c.value(document.Content[0], 0)
	return c.out, err
}

type converter struct {
	out    []byte
	budget int // nodes and bytes: aliases can multiply a small file without end
}

func (c *converter) value(n *yaml.Node, depth int) error {
	if c.budget -= 1 + len(n.Value); c.budget < 0 || depth > 500 {
		return errors.New("it is nested too deeply, or its YAML aliases expand too far")
	}
	switch n.Kind {
	case yaml.AliasNode:
		return c.value(n.Alias, depth+1)
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		if err := c.members(n, nil, depth); err != nil {
			return err
		}
		c.close('}')
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for _, element := range n.Content {
			if err := c.value(element, depth+1); err != nil {
				return err
			}
			c.out = append(c.out, ',')
		}
		c.close(']')
	default:
		c.scalar(n)
	}
	return nil
}

func (c *converter) close(closer byte) {
	if last := len(c.out) - 1; c.out[last] == ',' {
		c.out = c.out[:last]
	}
	c.out = append(c.out, closer)
}

// members writes a mapping's members but those in seen, and then those that it merges with <<.
func (c *converter) members(n *yaml.Node, seen map[string]bool, depth int) error {
	if c.budget -= 1 + len(n.Content); c.budget < 0 || depth > 500 {
		return c.value(n, depth)
	}
	if n.Kind == yaml.AliasNode {
		return c.members(n.Alias, seen, depth+1)
	}
	var merged []*yaml.Node
	switch n.Kind {
	case yaml.SequenceNode:
		merged = n.Content
	case yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			if n.Content[i].Tag == "!!merge" {
				merged = append(merged, n.Content[i+1])
			}
		}
		if seen == nil && merged != nil {
			seen = map[string]bool{}
		}
		for i := 0; i < len(n.Content); i += 2 {
			key := n.Content[i]
			if key.Tag == "!!merge" || seen[key.Value] {
				continue
			}
			if seen != nil {
				seen[key.Value] = true
			}
			c.budget -= len(key.Value)
			c.out, _ = jsontext.AppendQuote(c.out, key.Value)
			c.out = append(c.out, ':')
			if err := c.value(n.Content[i+1], depth+1); err != nil {
				return err
			}
			c.out = append(c.out, ',')
		}
	}
	for _, source := range merged {
		if err := c.members(source, seen, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) scalar(n *yaml.Node) {
	switch n.Tag {
	case "!!null":
		c.out = append(c.out, "null"...)
		return
	case "!!bool", "!!int", "!!float":
		spelled := jsontext.Value(n.Value)
		var decoded any
		if !spelled.IsValid() && n.Decode(&decoded) == nil { // True, 0x1F, .5
			spelled = fmt.Append(nil, decoded)
		}
		if spelled.IsValid() {
			c.out = append(c.out, spelled...)
			return
		}
	}
	c.out, _ = jsontext.AppendQuote(c.out, n.Value)
}
