package mongo

import (
	"context"
	"maps"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
	"golang.org/x/sync/errgroup"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

const (
	sampleEnd        = 25 // documents from each end of a collection
	maxSampledFields = 2000
)

// A sample is the fields seen in some documents, by dotted path.
type sample struct {
	entersArrays bool
	fields       map[string]*sampledField
}

type sampledField struct {
	types  []bsoncore.Type
	masked bool
	form   policy.Mask
}

func (s *sample) paths() []string { return slices.Sorted(maps.Keys(s.fields)) }

func (s *sample) add(prefix string, document []byte, at policy.Position) {
	for key, value := range elements(document) {
		below, rule := at.Enter(string(key))
		path := prefix + string(key)
		field := s.fields[path]
		if rule.Denies() || field == nil && len(s.fields) == maxSampledFields {
			continue
		}
		if field == nil {
			field = new(sampledField)
			s.fields[path] = field
		}
		if rule != nil || isMask(value) {
			field.masked, value.Type = true, bsoncore.TypeString
		}
		if rule != nil {
			field.form = rule.Mask.Form()
		}
		if !slices.Contains(field.types, value.Type) {
			field.types = append(field.types, value.Type)
		}
		s.descend(path+".", value, below)
	}
}

func (s *sample) descend(prefix string, value bsoncore.Value, at policy.Position) {
	if value.Type == bsoncore.TypeEmbeddedDocument {
		s.add(prefix, value.Data, at)
	} else if value.Type == bsoncore.TypeArray && s.entersArrays {
		for _, element := range elements(value.Data) {
			s.descend(prefix, element, at)
		}
	}
}

// samplePipelines read the oldest and the newest documents. A random sample would vary from call to call.
func samplePipelines(c *collection, byID bool) [][]bson.D {
	if c.unordered || !byID {
		return [][]bson.D{{op("$limit", 2*sampleEnd)}}
	}
	return [][]bson.D{{op("$sort", op("_id", 1)), op("$limit", sampleEnd)}, {op("$sort", op("_id", -1)), op("$limit", sampleEnd)}}
}

// sample reads a collection as the caller sees it.
func (s session) sample(ctx context.Context, name string) (*sample, error) {
	t, err := s.open(ctx, name)
	if err != nil {
		return nil, err
	}
	_, idRule := t.rules.Root().Enter("_id")
	found := &sample{fields: map[string]*sampledField{}}
	for _, stages := range samplePipelines(t.collection, idRule == nil) {
		q := query{collection: name, most: 2 * sampleEnd, record: new(connectors.Record), begin: func() {}}
		for _, stage := range stages {
			q.pipeline = append(q.pipeline, stage)
		}
		q.visit = func(document bson.Raw, conceal policy.Position) bool {
			found.add("", document, conceal)
			return true
		}
		if err := s.run(ctx, q); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (s *session) listCollections(ctx context.Context, call *connectors.Call) error {
	if err := s.refresh(ctx); err != nil {
		return err
	}
	names, err := s.visible(ctx)
	if err != nil {
		return err
	}
	// One slow or broken view must not take the listing with it.
	sampling, cancel := context.WithTimeout(ctx, s.grant.Timeout()/2)
	defer cancel()
	samples := make([]*sample, len(names))
	var group errgroup.Group
	group.SetLimit(max(s.source.Pool.Max, 1))
	for i, name := range names {
		group.Go(func() (err error) {
			defer contain.Panic(&err)
			if samples[i], err = s.sample(sampling, name); isQueryError(err) || isTimeout(err) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	w, start := call.Out, call.Out.Position()
	write := func() int {
		w.Rewind(start)
		w.Byte('[')
		listed := w.Items(len(names), 1, func(i int) { s.writeCollection(w, names[i], samples[i]) })
		w.Byte(']')
		return listed
	}
	listed := write()
	if listed < len(names) {
		clear(samples)
		call.Record.SetTruncated(true)
		if listed = write(); listed < len(names) {
			return connectors.Errorf(connectors.TooLarge, "The names of the %d collections do not fit in one reply. Use describe_collection, or raise limits.maxBytes.", len(names))
		}
	}
	call.Record.SetRows(listed)
	return nil
}

func (s *session) describeCollection(ctx context.Context, call *connectors.Call) error {
	if err := s.refresh(ctx); err != nil {
		return err
	}
	name := call.Args.String("name")
	candidates := slices.DeleteFunc(slices.Clone(s.catalog.names), func(other string) bool { return !strings.EqualFold(other, name) })
	if slices.Contains(candidates, name) {
		candidates = []string{name}
	}
	for _, candidate := range candidates {
		if reason, err := s.whyHidden(ctx, s.catalog.collections[candidate]); err != nil {
			return err
		} else if reason != "" {
			continue
		}
		found, err := s.sample(ctx, candidate)
		if err == nil {
			call.Record.Tables = []string{candidate}
			s.writeCollection(call.Out, candidate, found)
		}
		return err
	}
	return s.notFound(ctx, name)
}

// writeCollection writes one entry of a listing. With no sample it says that the fields were left out.
func (c *connector) writeCollection(w *connectors.Writer, name string, found *sample) {
	w.Raw(`{"name":`)
	w.Name(name)
	writeComment(w, c.descriptions[name])
	w.Raw(`,"sampledFields":[`)
	complete := found != nil
	if complete {
		paths := found.paths()
		complete = w.Items(len(paths), len(`],"truncated":true}`), func(i int) { found.fields[paths[i]].write(w, paths[i], c.descriptions[name+"."+paths[i]]) }) == len(paths) && len(paths) < maxSampledFields
	}
	w.Byte(']')
	if !complete {
		w.Raw(`,"truncated":true`)
	}
	w.Byte('}')
}

func (f *sampledField) write(w *connectors.Writer, path, comment string) {
	var asJSON, wrapped []string
	for _, t := range f.types {
		name, isPlain := jsonTypes[t]
		if !isPlain {
			name, wrapped = "object", append(wrapped, typeName(t))
		}
		asJSON = append(asJSON, name)
	}
	names := func(all []string) string {
		slices.Sort(all)
		return `["` + strings.Join(slices.Compact(all), `","`) + `"]`
	}
	w.Raw(`{"path":`)
	w.String(path)
	w.Raw(`,"types":` + names(asJSON) + `,"nullable":`)
	w.Bool(slices.Contains(f.types, bsoncore.TypeNull))
	if len(wrapped) > 0 {
		w.Raw(`,"bsonTypes":` + names(wrapped))
	}
	writeComment(w, comment)
	if f.masked {
		w.Raw(`,"masked":true`)
	}
	if f.form != policy.Redact {
		w.Raw(`,"mask":"` + f.form.String() + `"`)
	}
	w.Byte('}')
}

var jsonTypes = map[bsoncore.Type]string{
	bsoncore.TypeString: "string", bsoncore.TypeBoolean: "boolean", bsoncore.TypeNull: "null",
	bsoncore.TypeInt32: "number", bsoncore.TypeInt64: "number", bsoncore.TypeDouble: "number",
	bsoncore.TypeEmbeddedDocument: "object", bsoncore.TypeArray: "array",
}

// wrappedTypes holds the names that $type takes.
var wrappedTypes = map[bsoncore.Type]string{
	bsoncore.TypeObjectID: "objectId", bsoncore.TypeDateTime: "date", bsoncore.TypeDecimal128: "decimal",
	bsoncore.TypeBinary: "binData", bsoncore.TypeRegex: "regex", bsoncore.TypeTimestamp: "timestamp",
	bsoncore.TypeJavaScript: "javascript", bsoncore.TypeCodeWithScope: "javascriptWithScope", bsoncore.TypeSymbol: "symbol",
	bsoncore.TypeDBPointer: "dbPointer", bsoncore.TypeMinKey: "minKey", bsoncore.TypeMaxKey: "maxKey", bsoncore.TypeUndefined: "undefined",
}

func typeName(t bsoncore.Type) string { return jsonTypes[t] + wrappedTypes[t] }
