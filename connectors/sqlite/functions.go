package sqlite

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// computesOnly lists the functions that depend on no more than their arguments, the time or chance.
// Of the others, some read or change the state of the connection, which agents share, and some read whole tables.
var computesOnly = syntax.Set(`-> ->> abs char coalesce concat concat_ws format glob hex if ifnull iif instr length like likelihood likely
	lower ltrim match max min nullif octet_length printf quote random randomblob replace round rtrim sign soundex substr substring subtype
	trim typeof unhex unicode unistr unistr_quote unlikely upper zeroblob
	sqlite_version sqlite_source_id sqlite_compileoption_get sqlite_compileoption_used fts5_source_id fts5_locale fts5_insttoken rtreenode rtreedepth
	avg count group_concat string_agg sum total median percentile percentile_cont percentile_disc
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
	date time datetime julianday unixepoch strftime timediff current_date current_time current_timestamp
	acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh degrees exp floor ln log log10 log2 mod pi pow power radians sin sinh sqrt tan tanh trunc
	json json_array json_array_insert json_array_length json_error_position json_extract json_group_array json_group_object json_insert json_object
	json_patch json_pretty json_quote json_remove json_replace json_set json_type json_valid
	jsonb jsonb_array jsonb_array_insert jsonb_extract jsonb_group_array jsonb_group_object jsonb_insert jsonb_object jsonb_patch jsonb_remove
	jsonb_replace jsonb_set
	base64 regexp regexpi decimal decimal_add decimal_cmp decimal_exp decimal_mul decimal_pow2 decimal_sub decimal_sum
	ieee754 ieee754_exponent ieee754_from_blob ieee754_from_int ieee754_inc ieee754_mantissa ieee754_to_blob ieee754_to_int
	geopoly_area geopoly_bbox geopoly_blob geopoly_ccw geopoly_contains_point geopoly_group_bbox geopoly_json geopoly_overlap
	geopoly_regular geopoly_svg geopoly_within geopoly_xform`)

var takesCursor = syntax.Set("highlight snippet bm25 fts5_get_locale")

func readFunctions(rows [][]string) map[string][]catalog.Function {
	functions := map[string][]catalog.Function{}
	for _, row := range rows {
		name := row[0]
		fn := catalog.Function{Kind: catalog.BlockedFunction, TakesCursor: takesCursor[name]}
		if computesOnly[name] || fn.TakesCursor {
			fn.Kind = catalog.PureFunction
		}
		if !strings.HasPrefix(name, syntax.ReservedPrefix) {
			functions[name] = []catalog.Function{fn}
		}
	}
	return functions
}
