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
