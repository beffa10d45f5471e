package mongo

import (
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/mask"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

// writeMasked writes what a mask shows of a value. It shows nothing of a document, an array or a type that has no plain text.
func writeMasked(w *connectors.Writer, key *mask.Key, shows policy.Mask, v bsoncore.Value) {
	if shows.Form() != policy.Redact && v.Type == bsoncore.TypeNull {
		w.Null()
	} else if text, ok := plainText(v); ok {
		w.Name(key.Apply(shows, text))
	} else {
		w.Name(connectors.Mask)
	}
}

func plainText(v bsoncore.Value) (string, bool) {
	switch v.Type {
	case bsoncore.TypeString:
		return v.StringValue(), true
	case bsoncore.TypeInt32, bsoncore.TypeInt64:
		return strconv.FormatInt(v.AsInt64(), 10), true
	case bsoncore.TypeDouble:
		return strconv.FormatFloat(v.Double(), 'f', -1, 64), true
	case bsoncore.TypeDecimal128:
		return bson.RawValue{Type: bson.TypeDecimal128, Value: v.Data}.Decimal128().String(), true
	case bsoncore.TypeBoolean:
		return strconv.FormatBool(v.Boolean()), true
	case bsoncore.TypeObjectID:
		return bson.ObjectID(v.ObjectID()).Hex(), true
	case bsoncore.TypeDateTime:
		return time.UnixMilli(v.DateTime()).UTC().Format(time.RFC3339Nano), true
	}
	return "", false
}
