package scan

// A verdict is a finding within one table.
type verdict struct {
	field    *field
	category *Category
	evidence Evidence
}

// judge returns the verdict on a field as a whole, or else those on the keys below it.
func (f *field) judge() []verdict {
	if f.class.only(boolean) {
		return nil
	}
	if category, evidence := f.secret(); category != nil {
		return []verdict{{f, category, evidence}}
	}
	whole, evidence := f.personal()

	var below []verdict
	for _, child := range f.children {
		for _, v := range child.judge() {
			switch {
			case child.mayBePrinted(v):
				below = append(below, v)
			case whole == nil || v.category.Secret:
				whole, evidence = v.category, ByValues
			}
		}
	}
	if whole != nil {
		return []verdict{{f, whole, evidence}}
	}
	return below
}

// mayBePrinted reports whether a key on the way to a verdict is a name. It may as well be data, as in {"ann": "ann@example.com"}.
// Then the verdict falls on the field above it.
func (f *field) mayBePrinted(v verdict) bool {
	skipped := v.field != f && !f.inDocument // a rule on a SQL column names only the last key
	if f.declared || skipped {
		return true
	}
	knownWord := v.field == f && v.evidence != ByValues
	return isPlainName(f.name) && (knownWord || f.seen > 1 || f.words.holds(structuralWords))
}

// structuralWords name the parts of settings and payloads. A key with one is a name, though the sample has it only once.
const structuralWords = `auth config configuration setting option data meta metadata detail info profile contact billing shipping card bank payment
	user customer owner account header url uri endpoint host dsn connection smtp webhook api value key`

// isPlainName admits what a programmer would call a key, and no address, number or token.
func isPlainName(name string) bool {
	digits := 0
	for _, c := range []byte(name) {
		switch {
		case isDigit(c):
			digits++
		case !isLetter(c) && c != '_' && c != '-':
			return false
		}
	}
	return name != "" && len(name) <= 48 && digits <= 3 && !isDigit(name[0]) && !looksRandom(name)
}
