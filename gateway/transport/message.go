package transport

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	maxMessageBytes = 4 << 20
	maxNesting      = 128
	maxBatch        = 100
	// maxEnvelopeTokens bounds what the SDK decodes, which takes many times the memory of its text.
	maxEnvelopeTokens = 10_000
)

// laxJSON leaves repeated names and bad UTF-8 to the tool, whose error the model can read.
var laxJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func tooLarge(start []byte) []byte {
	return failure(idOf(start), jsonrpc.CodeInvalidRequest, fmt.Sprintf("The message is larger than %d bytes.", maxMessageBytes))
}

// refuseNesting returns the error response to a message that is nested too deeply, else nil.
func refuseNesting(message []byte) []byte {
	if bytes.Count(message, []byte("["))+bytes.Count(message, []byte("{")) <= maxNesting {
		return nil
	}
	for d := jsontext.NewDecoder(bytes.NewBuffer(message), laxJSON...); d.StackDepth() <= maxNesting; {
		if _, err := d.ReadToken(); err != nil {
			return nil
		}
	}
	return failure(idOf(message), jsonrpc.CodeInvalidRequest, fmt.Sprintf("The message is nested more than %d levels deep.", maxNesting))
}

// refuseForSDK returns the error response to a message that is not JSON, or is too costly for the SDK, else nil.
func refuseForSDK(message []byte) []byte {
	if !jsontext.Value(message).IsValid(laxJSON...) {
		return failure(nil, jsonrpc.CodeParseError, "Parse error: the message is not JSON.")
	}
	isBatch := jsontext.Value(message).Kind() == '['
	paramsDepth := 2
	if isBatch {
		paramsDepth++
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(message), laxJSON...)
	for range maxEnvelopeTokens {
		token, err := d.ReadToken()
		if err != nil {
			return nil
		}
		if _, messages := d.StackIndex(min(1, d.StackDepth())); isBatch && messages > maxBatch {
			return failure(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("A batch may have %d messages.", maxBatch))
		}
		// A tool's arguments pass through the SDK as text.
		if d.StackDepth() == paramsDepth && token.Kind() == '"' && atArguments(d) {
			d.SkipValue()
		}
	}
	return failure(idOf(message), jsonrpc.CodeInvalidRequest, fmt.Sprintf("Apart from a tool's arguments, a message may have %d JSON tokens.", maxEnvelopeTokens))
}

// atArguments reports whether the decoder has just read the name in "params": {"arguments": ...}.
func atArguments(d *jsontext.Decoder) bool {
	kind, length := d.StackIndex(d.StackDepth())
	readName := kind == '{' && length%2 == 1
	return readName && strings.HasSuffix(string(d.StackPointer()), "/params/arguments")
}

// idOf finds a request's id, also in the start of a message that cannot be read whole.
func idOf(message []byte) json.RawMessage {
	d := jsontext.NewDecoder(bytes.NewBuffer(message), laxJSON...)
	if token, err := d.ReadToken(); err != nil || token.Kind() != '{' {
		return nil
	}
	for d.PeekKind() == '"' {
		name, _ := d.ReadValue()
		value, err := d.ReadValue()
		if err != nil {
			break
		}
		if string(name) == `"id"` && (value.Kind() == '0' || value.Kind() == '"') {
			return json.RawMessage(value)
		}
	}
	return nil
}

// idKey spells an id as a plain call does.
func idKey(id any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.Encode(id)
	return string(bytes.TrimSpace(text.Bytes()))
}

// cancelledID returns the key of the request that a message cancels, or "".
func cancelledID(message jsonrpc.Message) string {
	var params struct {
		RequestID any `json:"requestId"`
	}
	request, ok := message.(*jsonrpc.Request)
	if !ok || request.Method != "notifications/cancelled" || json.Unmarshal(request.Params, &params) != nil {
		return ""
	}
	return idKey(params.RequestID)
}
