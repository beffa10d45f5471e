package schema

// Reason is the layer and the line behind a restriction.
type Reason struct {
	Layer string
	Origin
}

// ReasonOf pairs a rule's place with its layer.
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

func (b bound) reason() Reason { return ReasonOf(b.layer, b.origin) }
