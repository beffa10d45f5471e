package policy

import "strconv"

// Origin is where a rule was written.
type Origin struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (o Origin) String() string {
	if o.Line == 0 {
		return o.File
	}
	return o.File + ":" + strconv.Itoa(o.Line)
}

// Reason is the layer and the line behind a restriction.
type Reason struct {
	Layer string
	Origin
}

// ReasonOf pairs a rule's place with its layer, which may be nil.
func ReasonOf(layer *Layer, origin Origin) Reason {
	if layer == nil {
		return Reason{Origin: origin}
	}
	return Reason{layer.Name, origin}
}

func (r Reason) String() string {
	if r.File == "" {
		return r.Layer
	}
	return r.Layer + " at " + r.Origin.String()
}

// Of names a rule with its layer and line, for the operator. part is its section of the config, and key may be empty.
func (r Reason) Of(part, key string) string {
	switch {
	case part == "":
		return "a restriction of " + r.String()
	case key == "":
		return part + " of " + r.String()
	}
	return part + " " + strconv.Quote(key) + " of " + r.String()
}

// By is Reason.Of for a key of the section tables or operations, or for the default.
func (r TableRule) By(section string) string {
	if r.Key == "" {
		section = "defaultAccess"
	}
	return ReasonOf(r.Layer, r.Origin).Of(section, r.Key)
}

// By is Reason.Of for a column rule.
func (r ColumnRule) By() string { return ReasonOf(r.Layer, r.Origin).Of("the column rule", r.Key) }
