package mysql

import (
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/guard/catalog"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
)

// computesOnly lists the built-in functions of MySQL and MariaDB that neither read the server's state nor
// have effects. The server cannot list its built-in functions, so any other name is refused.
var computesOnly = syntax.Set(`abs acos asin atan atan2 ceil ceiling conv cos cot crc32 crc32c degrees exp floor ln log log10 log2 mod pi pow power
	radians rand round sign sin sqrt tan truncate bit_count greatest least coalesce if ifnull nullif isnull interval nvl nvl2 any_value grouping
	ascii bin bit_length char char_func char_length character_length charset chr coercibility collation concat concat_ws convert elt export_set field
	find_in_set format from_base64 hex insert insert_func instr lcase left length lengthb locate lower lpad ltrim make_set mid natural_sort_key
	oct octet_length ord position quote regexp_instr regexp_like regexp_replace regexp_substr repeat replace reverse right rpad rtrim sformat
	soundex space strcmp substr substring substring_index to_base64 to_char trim ucase unhex upper weight_string extractvalue updatexml
	adddate add_months addtime convert_tz curdate current_date current_time current_timestamp curtime date date_add date_format date_sub datediff
	day dayname dayofmonth dayofweek dayofyear extract from_days from_unixtime get_format hour last_day localtime localtimestamp makedate
	maketime microsecond minute month monthname now period_add period_diff quarter sec_to_time second str_to_date subdate subtime sysdate time
	time_format time_to_sec timediff timestamp timestampadd timestampdiff to_days to_seconds unix_timestamp utc_date utc_time utc_timestamp
	week weekday weekofyear year yearweek
	json_array json_array_append json_array_insert json_compact json_contains json_contains_path json_depth json_detailed json_equals json_exists
	json_extract json_insert json_keys json_length json_loose json_memberof json_merge json_merge_patch json_merge_preserve json_normalize json_object
	json_overlaps json_pretty json_query json_quote json_remove json_replace json_schema_valid json_schema_validation_report json_search json_set
	json_storage_size json_type json_unquote json_valid json_value
	aes_decrypt aes_encrypt compress md5 random_bytes sha sha1 sha2 uncompress uncompressed_length
	bin_to_uuid inet6_aton inet6_ntoa inet_aton inet_ntoa is_ipv4 is_ipv4_compat is_ipv4_mapped is_ipv6 is_uuid uuid uuid_to_bin uuid_v4 uuid_v7
	format_bytes format_pico_time database schema version current_user
	string_to_vector to_vector vector_to_string from_vector vector_dim vec_fromtext vec_totext vec_distance_cosine vec_distance_euclidean
	point linestring polygon multipoint multilinestring multipolygon geometrycollection geomcollection
	mbrcontains mbrcoveredby mbrcovers mbrdisjoint mbrequals mbrintersects mbroverlaps mbrtouches mbrwithin`)

// spatial lists the functions whose names start with st_.
var spatial = syntax.Set(`area asbinary asgeojson astext aswkb aswkt boundary buffer buffer_strategy centroid collect contains convexhull crosses
	difference dimension disjoint distance distance_sphere endpoint envelope equals exteriorring frechetdistance geohash geomcollfromtext
	geomcollfromtxt geomcollfromwkb geometrycollectionfromtext geometrycollectionfromwkb geometryfromtext geometryfromwkb geometryn geometrytype
	geomfromgeojson geomfromtext geomfromwkb hausdorffdistance interiorringn intersection intersects isclosed isempty isring issimple isvalid
	latfromgeohash latitude length linefromtext linefromwkb lineinterpolatepoint lineinterpolatepoints linestringfromtext linestringfromwkb
	longfromgeohash longitude makeenvelope mlinefromtext mlinefromwkb mpointfromtext mpointfromwkb mpolyfromtext mpolyfromwkb
	multilinestringfromtext multilinestringfromwkb multipointfromtext multipointfromwkb multipolygonfromtext multipolygonfromwkb numgeometries
	numinteriorring numinteriorrings numpoints overlaps pointatdistance pointfromgeohash pointfromtext pointfromwkb pointn pointonsurface
	polyfromtext polyfromwkb polygonfromtext polygonfromwkb relate simplify srid startpoint swapxy symdifference touches transform union
	validate within x y`)

// blocked lists built-in functions that read the server's state or have effects. None reads a table.
var blocked = syntax.Set(`get_lock release_lock release_all_locks is_free_lock is_used_lock last_insert_id found_rows row_count connection_id
	nextval lastval setval master_pos_wait source_pos_wait master_gtid_wait wait_for_executed_gtid_set uuid_short user session_user system_user`)

// functionsWith returns the built-in functions and the stored ones, which are given by database and name.
// A name may be built in on one server and stored on another, so a call of it may mean either.
func functionsWith(stored [][]string) map[string][]catalog.Function {
	functions := map[string][]catalog.Function{}
	for name := range computesOnly {
		functions[name] = []catalog.Function{{Kind: catalog.PureFunction}}
	}
	for name := range spatial {
		functions["st_"+name] = []catalog.Function{{Kind: catalog.PureFunction}}
	}
	for name := range blocked {
		functions[name] = []catalog.Function{{Kind: catalog.BlockedFunction, ReadsNoTable: true}}
	}
	for _, row := range stored {
		name := strings.ToLower(row[1])
		functions[name] = append(functions[name], catalog.Function{Kind: catalog.UserFunction, Schema: strings.ToLower(row[0])})
	}
	return functions
}
