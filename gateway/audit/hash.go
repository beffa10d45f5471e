package audit

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// argsHasher makes argsHash. It is keyed, so that a reader of the log cannot confirm a guess at the arguments.
type argsHasher struct{ macs sync.Pool }

func newArgsHasher(secret string) *argsHasher {
	// The same secret makes pseudonyms, which agents see. With a key of its own, no pseudonym equals an argsHash.
	derive := hmac.New(sha256.New, []byte(secret))
	derive.Write([]byte("mcpolyglot argsHash"))
	key := derive.Sum(nil)
	return &argsHasher{macs: sync.Pool{New: func() any { return hmac.New(sha256.New, key) }}}
}

// asJavaScript spells strings and numbers as JSON.stringify does.
var asJavaScript = []jsontext.Options{
	jsontext.CanonicalizeRawInts(true), jsontext.CanonicalizeRawFloats(true),
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
}

// appendHash uses the room past the end of line as scratch space, and so allocates nothing.
func (h *argsHasher) appendHash(line, args []byte) []byte {
	if len(args) == 0 || string(args) == "null" {
		args = []byte("{}")
	}
	end := len(line)
	// Arguments that are not JSON are appended, and so hashed, as they came.
	line, _ = jsontext.AppendFormat(line, args, asJavaScript...)

	mac := h.macs.Get().(hash.Hash)
	defer h.macs.Put(mac)
	mac.Reset()
	mac.Write(line[end:])
	line = mac.Sum(line[:end])
	sum := [8]byte(line[end:])
	return hex.AppendEncode(line[:end], sum[:])
}
