// The lattice of policies.
//
//	effective = guardrails & source & role & agent
//
// Each layer is one value of the form below, and a key that it leaves out is unbounded. So narrowing
// is `&`, in any order, and no layer can open what another closes.
//
//	tables: orders: read                         access, by table key or operation
//	columns: "users.email": hash | lookup        what may be learnt of a column
//	jsonKeys: "users.attrs->ssn": denied
//	caps: maxRows: <=200                         and the other caps and rates
//	allowColumns: staff: {id: _, name: _, [!~"^(id|name)$"]: excluded}
//	verbs, settable: the two parts of `writes`   sets too, by table key
//	granted: functions: ..., scopes, queries     sets too
//	own: "role support": {...}                   what belongs to one layer, keyed by it: its default
//	                                             access, its row filters, and the tables exempt from them

// The layers are met one at a time, since a row filter reads the source as the layers above its own show it.
meet: {
	above: _
	layer: _

	effective: above & layer
}

// Access is an upper bound, so the meet of two is the lower.
none:  <=0
read:  <=1
write: <=2

// A column's rule is the set of what may be learnt of it, so the meet of two is their intersection:
// hash & last4 is redact, and anything & denied is denied.
denied: "denied"
redact: denied | "redact"
hash:   redact | "hash"
last4:  redact | "last4"
domain: redact | "domain"
year:   redact | "year"
lookup: redact | "lookup"

// A set of names leaves its members open and excludes every other name, so the meet of two is their intersection.
excluded: false
