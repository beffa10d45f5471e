package syntax

import "github.com/mcpolyglot/mcpolyglot/schema/policy"

// Lexicon says how text splits into tokens.
type Lexicon struct {
	NameQuotes           string // the signs that open a quoted name. The guard writes the first
	StringQuotes         string
	BackslashEscapes     bool // in every string
	EscapeStrings        bool // E'\n'
	DollarQuotes         bool // $tag$text$tag$
	UnicodeNames         bool // U&"d\0061ta"
	NamesStartWithDigits bool
	KeywordsPrecedeDots  bool // as in FROM.`t`, so a dot makes a name only with a bare word right after it
	DigitSeparators      bool // 1_000

	HashComments          bool
	DashCommentsNeedSpace bool
	ReturnEndsComments    bool // a lone CR ends a line comment
	NestedComments        bool
	ExecutableComments    bool // /*! … */
	UnclosedComments      bool // a block comment may run to the end

	// PlaceholderSigns holds ? or $ or both. The guard writes the first.
	PlaceholderSigns string
	// NumberedPlaceholders lets one value stand in several places.
	NumberedPlaceholders bool
	// LongPlaceholderNames reads $1( and $1:: as the start of one name.
	LongPlaceholderNames bool
	// ArrayParameters lets a list be one value, as in ANY($1).
	ArrayParameters bool

	// The parser backtracks over these, so their nesting is bounded.
	RereadsSubqueries, RereadsIntervals bool
}

// Folding is how a database compares the names of columns and aliases.
type Folding uint8

const (
	Exact Folding = iota
	FoldsASCII
	// FoldsByCollation goes by tables of the database's own, in which İ may be i.
	FoldsByCollation
)

// Naming says how names are spelled, and where they live.
type Naming struct {
	ColumnNames        Folding
	FoldsFunctionNames bool
	FoldsCTENames      bool
	LowersBareNames    bool // a name with capitals must be quoted
	BooleansAreNames   bool // true and false yield to a column or alias of that name

	// OnlySchema is the name that a statement writes for the schema, where tables have none.
	OnlySchema string
	// BuiltinSchema holds the built-in functions and types, where naming it keeps any other from answering a call.
	BuiltinSchema string
	// SchemasAreDatabases makes every schema but the connection's own foreign to the source.
	SchemasAreDatabases bool
	// SystemColumns are those that every table has and no catalog lists.
	SystemColumns map[string]bool
	// TracingColumns are those of them that tell what foreign keys have locked or looked up, hidden ones too.
	TracingColumns map[string]bool
	// LockColumn is the one of those that is 0 in a row that an upsert has inserted, and in no row that it has updated.
	LockColumn string
	// StorageFunctions tell how a value is stored, which depends on the rest of its row.
	StorageFunctions map[string]bool
	// PathFunctions take a path as their second argument, in which $ reads a variable of the session.
	PathFunctions map[string]bool
	// IsSystem reports whether a name lies among the system tables. The schema may be empty.
	IsSystem func(schemaName, table string) bool

	// OutputsNamedByText names an output that has no alias after its own text.
	OutputsNamedByText bool
	// RespellsOutputs gives a column that comes through a subquery that subquery's spelling.
	RespellsOutputs bool
	// RowIDTakesKeyName names an output rowid after the key that it stands for.
	RowIDTakesKeyName bool
	// UnknownValuesNames says that the columns of VALUES are not column1, column2 and so on.
	UnknownValuesNames bool
}

// CTEScope says which entries of its WITH clause a common table expression can read.
type CTEScope uint8

const (
	// SeesEarlier sees those before it, and under RECURSIVE itself.
	SeesEarlier CTEScope = iota
	SeesAllIfRecursive
	SeesAll
)

// Scoping says what a name can see.
type Scoping struct {
	CTEs CTEScope
	// CTEsSeeTheirUse looks a name that a CTE lacks up around each place that uses it, and not around its definition.
	CTEsSeeTheirUse bool

	// RowsAreValues makes a table's name a value and a type, and lets t.f mean f(t).
	RowsAreValues bool
	// NearestQualifierDecides looks no further for t.x than the nearest t.
	NearestQualifierDecides bool
	// AliasesInExpressions lets any clause name an output.
	AliasesInExpressions bool
	// KeysRepeatAnyArm lets a set operation's sort key stand for an output by repeating its name or expression in any arm.
	KeysRepeatAnyArm bool
	// AliasesWinAfterGrouping prefers an output to a column of the same name in HAVING and the sort keys.
	AliasesWinAfterGrouping bool
	// KeysDetermineColumns lets a query that groups by a primary key select that table's other columns, though not through a subquery.
	KeysDetermineColumns bool
	// LiteralsDetermineColumns lets a query that aggregates select a column which it equates with a literal, though not with a parameter.
	LiteralsDetermineColumns bool
	// AnyOfGroup is the format of an aggregate that gives one of its values, of any type. KeysDetermineColumns needs it.
	AnyOfGroup string
	// DerivedSeesOuter lets a subquery in FROM read the rows of an enclosing query.
	DerivedSeesOuter bool

	// TakesFirstRow lets a subquery that stands for one value give several rows.
	TakesFirstRow bool

	OnSeesLaterTables    bool
	NestedJoinIsSubquery bool // a join in parentheses is SELECT * of it
	MergedColumnsStay    bool // USING does not move its columns to the front
	MergesInTableOrder   bool // at the front they stand as in the first table, not as USING lists them
	RightJoinSwapsSides  bool // in the order of *
}

// Values says how values are compared and converted.
type Values struct {
	// ComparesAnything says that no comparison, no product and no function of a time can fail.
	ComparesAnything bool
	// ConvertsBeforeReading says that a quoted literal or a parameter takes its type before any row is read.
	ConvertsBeforeReading bool
	TimesAreText          bool // and so compare as text
	// TypeFamily gives one name to the types that a parameter may take in place of each other, under ConvertsBeforeReading.
	TypeFamily func(typeName string) string
	// KeepsTimesApart reports whether no two times of a column's type can equal one value, as they may where clocks are changed.
	// ComparesAnything needs none.
	KeepsTimesApart func(typeName string, valueLacksZone bool) bool
	// DropsZones says that the connector must convert a time that is written with a zone, so it must be a parameter.
	DropsZones bool
	// DecimalsNeedCast says that a parameter with a fraction would be compared as a float.
	DecimalsNeedCast bool
	// IntegerCast follows a parameter that stands for an integer literal, to give it that literal's type.
	IntegerCast string
	// TextCast follows a value to make it text, where values have fixed types.
	TextCast string
	// ClockLiterals says that 'today' and its like become a time once, when the statement is prepared.
	ClockLiterals bool

	// SafeOperators lists, for a column's type, further operators that cannot fail against a constant.
	SafeOperators map[string]map[string]bool
	// ExtractsFrom is the type, if any, that holds only valid JSON, so that json_extract cannot fail on it.
	ExtractsFrom string
	// JSONFunctions give JSON, though the database reports it as text.
	JSONFunctions map[string]bool
	// AsStored returns what to put around a value so that it has a column's type and, but for CollatedAsColumn, its collation.
	AsStored func(typeName, collation string, class Class) (before, after string)
	// KeepsType reports whether a value from AsStored compares as a column of this type does, in any use. CastsAsStored needs none.
	KeepsType func(typeName string, class Class) bool
	// CollatedAsColumn is set where a COLLATE would outrank the columns that the value meets, as the stored one would not.
	// It is the format, of a column, its table and a value from AsStored, that gives the value that column's collation and rank.
	CollatedAsColumn string
	// CastsAsStored says that AsStored gives just the value that a write would store, whatever it is given.
	CastsAsStored bool
}

// Masking writes what the caller gets of a column that does not show as it is stored. None of it may fail on any value.
type Masking struct {
	// Mask returns SQL for one of the forms hash, last4, domain and year. NULL stays NULL.
	Mask func(form policy.Mask, c Masked) string
	// WithoutKeys returns SQL for a JSON column without the keys that fit some patterns, or nothing for a type that it cannot read.
	WithoutKeys func(column, typeName string, class Class, keys []string) string
	// ArrowsNeedColumn says that only a column may stand before -> and ->>, which stand for JSON_EXTRACT and JSON_UNQUOTE.
	ArrowsNeedColumn bool
}

// Masked is a column to be masked.
type Masked struct {
	Column, Type, Collation string
	Class                   Class
	// Inner and Outer are SQL for the two pads of the pseudonyms' key, in hexadecimal.
	Inner, Outer string
}

// IndexControl is how a planner is kept off an index.
type IndexControl uint8

const (
	// BySettings switches ordered index scans off for the statement.
	BySettings IndexControl = iota
	// ByHints names the other indexes in USE INDEX.
	ByHints
	// ByRetry looks at the plan, and tries again with NOT INDEXED.
	ByRetry
)

// AutomaticIndex names the index that a planner under ByRetry may build for one statement. It sorts by every column that is read.
const AutomaticIndex = ReservedPrefix + "automatic"

// Planner says what the database does with a statement before it reads a row.
type Planner struct {
	// Barrier ends a subquery that the planner may neither merge nor push conditions into.
	Barrier string
	// StoresBarriers says that such a subquery is read in full before any row of it is used.
	StoresBarriers bool
	// Lateral says that it may be marked LATERAL, and then runs for each row of the tables before it.
	Lateral bool
	// MergingLosesNames says that once a subquery is merged, a table function cannot name its columns, nor HAVING its computed ones.
	MergingLosesNames bool
	// HideStatistics is set where the planner tries conditions on sampled values, even through a barrier.
	// It returns an expression that equals a column, and for which there are no samples.
	HideStatistics func(column string) string
	// SampledKeys lists the types of class Key, beside enums, on whose samples no everyday operator can fail.
	SampledKeys map[string]bool
	Indexes     IndexControl
	// IndexMayBeFiner reports whether an index may sort apart two values that a column takes as equal. It is nil where none can.
	IndexMayBeFiner func(typeName, collation string, indexIsLoose bool) bool
	// WithoutChildren goes before a table's name to leave out the tables that inherit from it.
	WithoutChildren string
	// KeepsOnePlan says that a prepared statement may keep one plan for all values, which suits skewed data badly.
	KeepsOnePlan bool
	// ParallelNeedsLimit says that a result which is read only in part gets no parallel workers.
	ParallelNeedsLimit bool
	// Unfolded is the format of a condition that the planner will not simplify by what the rest of WHERE says.
	// It is set where that can happen inside CASE.
	Unfolded string
	// LosesOuterColumns says that a prepared statement with a correlated subquery may go wrong when it is run again.
	LosesOuterColumns bool
	// AsBytes is the format of a sort key that tells apart values which the database holds equal, such as a and A.
	AsBytes string
	// SearchOrder names the column, if a table has it, by which a full-text search sorts rows of one score.
	SearchOrder string
	// SortsLast is a final sort key that keeps the planner from sorting stored rows, before all filters and masks.
	SortsLast string
	// ReadsKeyedRows says that a row which a unique key names is read and tested while planning, ahead of any subquery.
	ReadsKeyedRows bool
	// ComputesColumnsEarly says that a virtual column is computed for each row that is fetched, ahead of any condition.
	ComputesColumnsEarly bool
	// RunsOneRowSubqueries while it plans, even for EXPLAIN.
	RunsOneRowSubqueries bool
	// Unjoined follows SELECT in a subquery that must not become a join. It is set where, beside an outer join, that can repeat rows.
	Unjoined string
	// SkipsEntries says that a group may be judged by its first entry in an index, and is lost if a condition that is no range rejects that one.
	SkipsEntries bool
	// MatchesByOrder says that EXCEPT and INTERSECT may take a null on their right for the last row on their left.
	MatchesByOrder bool
	// LimitsBeforeHaving says that the sort of a join may keep only the rows of its LIMIT, before a subquery in HAVING has tested them.
	LimitsBeforeHaving bool
	// MisjoinsSubqueries says that a subquery which becomes a join among others may lose its WHERE, or repeat rows.
	MisjoinsSubqueries bool
	// MergingLosesGroups says that a subquery in HAVING may read a merged column from a row of another group.
	MergingLosesGroups bool
	// ProbesIndexes says that a plan follows from what an index holds near a value, even one that keeps only a prefix.
	ProbesIndexes bool
}

// Writing says how writes behave.
type Writing struct {
	Returning bool
	// ReturningSeesOnlyTarget, and knows it by its own name and not its alias.
	ReturningSeesOnlyTarget bool
	// SourcesSeeTarget lets WITH, and a subquery in FROM, read the target's row.
	SourcesSeeTarget bool
	// UpsertSeesSource lets an upsert's assignments read the tables that its rows came from.
	UpsertSeesSource bool
	// UpsertCountsTwice each row that it updates.
	UpsertCountsTwice bool
	// AssignsInOrder lets a value read the new value of a column that was set before it.
	AssignsInOrder bool
	// ReadsOneSnapshot says that a write's subqueries never see its own changes.
	ReadsOneSnapshot bool
	// FindsRowsFirst says that a write's changes never reach its own WHERE clause, nor an INSERT's query.
	FindsRowsFirst bool
	// CountersFollowValues says that storing an id moves its counter past it.
	CountersFollowValues bool
	// RefersBeforeCounting says that a row whose foreign key leads nowhere may take no id.
	RefersBeforeCounting bool
	// Clocks are the functions that read a running clock.
	Clocks map[string]bool
	// Series are those that draw from the session's random series, whose place a few values give away and no rollback turns back.
	Series map[string]bool
	// ReadsTargetThroughFrom says that a write's subquery may read its target only through a subquery in FROM.
	ReadsTargetThroughFrom bool
	// UncountedCascades says that the rows which a foreign key changes are not counted.
	UncountedCascades bool
	// BoundByRowSecurity is the format of a condition on a table's ID: that its row security applies to the session.
	BoundByRowSecurity string
	// CountsTemporaryRows says that the count of what triggers change includes the rows of the planner's own temporary tables.
	CountsTemporaryRows bool
	// UncheckedSchema says that keys and triggers cannot be checked along with the write, so it needs a fresh catalog.
	UncheckedSchema bool
	// AsReference goes before a column, so that it is compared as a foreign key compares it: by the type of what it refers to.
	AsReference string
	// DefaultCollation names that of a column which has none of its own, where the two ends of a key may differ in it.
	DefaultCollation string
	// TakesShortRows lets a row of an INSERT with no column list end early, and leave the other columns to their defaults.
	TakesShortRows bool
	// ForeignKeyCode is the database's code for a reference to a missing row.
	ForeignKeyCode string
}
