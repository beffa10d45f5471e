package openapi

import (
	"cmp"
	"slices"
	"strings"
)

func isJSON(contentType string) bool { return strings.Contains(strings.ToLower(contentType), "json") }

// isOneJSONValue leaves out the types that hold a value on each line.
func isOneJSONValue(contentType string) bool {
	return isJSON(contentType) && !compiled(`(?i)ndjson|jsonl\b|jsonlines|json-seq`).MatchString(contentType)
}

func hasType(contentType, prefix string) bool {
	return strings.HasPrefix(strings.ToLower(contentType), prefix)
}

func isJSONPatch(contentType string) bool { return hasType(contentType, "application/json-patch") }
func isMultipart(contentType string) bool { return hasType(contentType, "multipart/form-data") }

func isForm(contentType string) bool {
	return isMultipart(contentType) || hasType(contentType, "application/x-www-form-urlencoded")
}

// content picks a media type from a content map: application/json if it is offered, else the first that is no JSON Patch.
func content(of *node) *node {
	offered := of.get("content").all()
	if len(offered) == 0 {
		return nil
	}
	return cmp.Or(of.get("content").get("application/json"), firstType(offered, func(t string) bool { return !isJSONPatch(t) }), offered[0])
}

func firstType(offered []*node, fits func(contentType string) bool) *node {
	if i := slices.IndexFunc(offered, func(media *node) bool { return fits(contentTypeOf(media)) }); i >= 0 {
		return offered[i]
	}
	return nil
}

// mediaFor picks, of a request body's media types, the one that can carry the value.
func (s *spec) mediaFor(declared, value *node) *node {
	usual, offered := content(declared), declared.get("content").all()
	usualType := contentTypeOf(usual)
	switch {
	case isPatchList(value):
		return cmp.Or(firstType(offered, isJSONPatch), usual)
	case value.isScalar() || isOneJSONValue(usualType) || (value.kind() == '{' && isForm(usualType)):
		return usual
	}
	takesValue := func(t string) bool {
		return (isOneJSONValue(t) && !isJSONPatch(t)) || (value.kind() == '{' && isForm(t))
	}
	return cmp.Or(firstType(offered, takesValue), usual)
}

// isPatchList reports whether a value has the form of a JSON Patch. Some clients send it as a string of JSON.
func isPatchList(value *node) bool {
	if text := strings.TrimSpace(value.text()); strings.HasPrefix(text, "[") {
		value = validNode(text)
	}
	return value.kind() == '[' && !slices.ContainsFunc(value.all(), func(step *node) bool { return step.get("op") == nil })
}

// bodySchema returns what a body of this media type is checked against, or nil.
func (s *spec) bodySchema(media *node) *node {
	schema := media.get("schema")
	// Kubernetes and others declare one object for every kind of patch, though a JSON Patch is a list.
	if isJSONPatch(contentTypeOf(media)) && !slices.Contains(s.types(schema), "array") {
		return nil
	}
	return schema
}

func contentTypeOf(media *node) string {
	switch {
	case media != nil && !strings.Contains(media.name, "*"):
		return media.name
	case media == nil || strings.HasPrefix(media.name, "*") || strings.HasPrefix(media.name, "application/"):
		return "application/json"
	case strings.HasPrefix(media.name, "text/"):
		return "text/plain"
	}
	return "application/octet-stream"
}

// accept returns an operation's Accept header. It asks for JSON wherever that is offered, since field rules need it.
func (s *spec) accept(o *operation) string {
	var offered, asJSON []string
	for _, response := range o.node.get("responses").all() {
		if !strings.HasPrefix(response.name, "2") && (response.name != "default" || len(o.node.get("responses").all()) > 1) {
			continue
		}
		resolved, _ := s.resolve(response)
		for _, media := range resolved.get("content").all() {
			if slices.Contains(offered, media.name) || strings.ContainsFunc(media.name, func(r rune) bool { return r < ' ' }) {
				continue
			}
			offered = append(offered, media.name)
			if isOneJSONValue(media.name) {
				asJSON = append(asJSON, media.name)
			}
		}
	}
	switch {
	case len(offered) == 0 || slices.Contains(offered, "application/json"):
		return "application/json"
	case len(asJSON) > 0:
		return strings.Join(asJSON, ", ")
	case slices.Contains(offered, "*/*"):
		return "application/json, */*;q=0.8"
	}
	return strings.Join(offered, ", ")
}
