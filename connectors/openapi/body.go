package openapi

import (
	"bytes"
	"cmp"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// requestBody returns an operation's declared body and the media type that is sent. Both may be nil.
func (s *spec) requestBody(o *operation) (declared, media *node, err error) {
	if declared, err = s.resolve(o.node.get("requestBody")); err != nil {
		return nil, nil, connectors.Errorf(connectors.Unavailable, "The request body of %s cannot be read: %v.", o.id, err)
	}
	return declared, content(declared), nil
}

// body checks and encodes a call's body.
func (s *spec) body(o *operation, args connectors.Args) (body []byte, contentType string, err error) {
	declared, _, err := s.requestBody(o)
	if err != nil {
		return nil, "", err
	}
	value, err := argument(args, "body")
	switch {
	case err != nil:
		return nil, "", err
	case value == nil && declared.get("required").isTrue():
		return nil, "", invalid("This operation requires a body. describe_operation shows its schema.")
	case value == nil:
		return nil, "", nil
	case declared == nil:
		return nil, "", invalid("This operation takes no body.")
	}

	media := s.mediaFor(declared, value)
	contentType, schema := contentTypeOf(media), s.bodySchema(media)
	asForm := isForm(contentType)
	if !asForm && !isOneJSONValue(contentType) {
		if !value.isScalar() {
			return nil, "", invalid("The body is sent as %s, so give it as a string.", contentType)
		}
		return []byte(value.text()), contentType, nil
	}
	if value, err = s.adapt(schema, value, "body", false); err != nil {
		return nil, "", err
	}
	if problem := (&validator{spec: s, asText: asForm}).check(schema, value, "body"); problem != "" {
		return nil, "", invalid("%s.", problem)
	}
	switch {
	case value.get("_method") != nil:
		return nil, "", invalid("The body cannot have a field _method, which servers take for the request's method.")
	case !asForm:
		return compact(value.raw), contentType, nil
	case value.kind() != '{':
		return nil, "", invalid("The body is sent as a form, so give it as an object of its fields.")
	case isMultipart(contentType):
		return s.multipart(media, value)
	}
	var pairs []pair
	for _, field := range value.all() {
		encoding := media.get("encoding").get(field.name)
		if field.kind() == 'n' {
			continue
		}
		if encoding.get("style") == nil && encoding.get("explode") == nil { // an object's default encoding is JSON
			pairs = append(pairs, styleOf(nil, "form").pairs(field.name, asText(field))...)
		} else {
			pairs = append(pairs, styleOf(encoding, "form").pairs(field.name, field)...)
		}
	}
	return []byte(encodePairs(pairs)), contentType, nil
}

func (s *spec) multipart(media, value *node) (body []byte, contentType string, err error) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	for _, field := range value.all() {
		parts, schema := []*node{field}, s.property(media.get("schema"), field.name)
		if field.kind() == '[' {
			parts, schema = field.all(), s.keyword(schema, "items")
		}
		for _, part := range parts {
			if part.kind() == 'n' {
				continue
			}
			disposition := map[string]string{"name": field.name}
			partType, _, _ := strings.Cut(media.get("encoding").get(field.name).get("contentType").text(), ",")
			if s.keyword(schema, "format").text() == "binary" || s.keyword(schema, "contentMediaType") != nil {
				disposition["filename"], partType = field.name, cmp.Or(partType, "application/octet-stream")
			} else if !part.isScalar() {
				partType = cmp.Or(partType, "application/json")
			}
			header := textproto.MIMEHeader{"Content-Disposition": {mime.FormatMediaType("form-data", disposition)}}
			if partType != "" {
				header.Set("Content-Type", partType)
			}
			w, err := form.CreatePart(header)
			if err == nil {
				_, err = w.Write([]byte(flat(part)))
			}
			if err != nil {
				return nil, "", err
			}
		}
	}
	err = form.Close()
	return buffer.Bytes(), form.FormDataContentType(), err
}
