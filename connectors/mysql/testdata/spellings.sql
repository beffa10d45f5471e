select a from t where a is not unknown and b is unknown and c not between 1 and 2 and !d and e xor f or g && h || i
select char(65 using utf8), convert(a using latin1), convert(a, signed integer), convert(a, char(3)), cast(a as unsigned integer), cast(a as dec(3,1)), cast(a as char character set latin1) from t
select cast(a as year), cast(a as datetime(3)), cast(a as json), cast(a as char binary) from t
select * from json_table('[]', '$' columns (a integer path '$', b bool exists path '$', c numeric(3,1) path '$' default '1' on empty null on error, d for ordinality, nested path '$' columns (e character varying(3) character set utf8mb4 path '$'), nested '$' columns (f tinyint unsigned path '$', g longtext path '$', h timestamp path '$', l double path '$' error on error))) j
select json_value(a, '$' returning decimal(4,2) default 1 on empty error on error), json_value(a, '$' returning char(3) character set ascii) from t
select sum(a) over (partition by b order by c desc rows between unbounded preceding and current row), avg(a) over (order by d range interval 1 day preceding), nth_value(a,2) from first over w, lag(a,1,0) respect nulls over w from t window w as (order by a asc)
select interval 1 day + a, a - interval '1:1' hour_minute, adddate(a, 3), subdate(a, interval 2 week), date_add(a, interval 1 year), extract(year_month from a), timestampdiff(second, a, b) from t
select current_date, current_timestamp(3), localtime, utc_date, curdate(), now(), current_user, user(), schema(), a div 2, a mod 2, trim(both from a), trim('x' from a), mid(a,1,2), position('a' in b), weight_string(a as char(3)), weight_string(a as binary(3)) from t
select all sql_small_result sql_cache high_priority straight_join a from t natural left outer join u right outer join v using (a) straight_join w on 1 inner join x cross join y
select group_concat(distinct a order by b desc separator ';'), count(*), count(all a), count(distinct a, b), bit_and(a), json_objectagg(a,b), json_arrayagg(a), grouping(a) from t group by a asc with rollup
select a member of (b), a->'$.x', a->>'$.x', binary a, a collate utf8mb4_bin, a collate 'latin1_bin', a collate utf8mb3_bin, b'1', x'ff', X'FF', 0xff, N'a', _latin1'a', _binary'a', _utf8mb4 x'41', _utf8 'a', date '2020-01-01', time '10:00', 'a' 'b', a as 'x', a "y", true, null, row(1,2) = (1,2) from t
select {fn now()}, {d '2020-01-01'} from { oj t left outer join u on 1 }
select a from t partition (p0) as x use key for order by (primary) force index for group by (a)
(with a as (select 1) select * from a) order by 1 limit 1
select 1 union (with a as (select 1) select * from a)
with recursive a(n) as (select 1 union all select n+1 from a) (select * from a) union distinct (table b order by 1 limit 2) except all select 2 intersect distinct values row(1)
((select a from t order by b limit 1) order by a limit 1) order by 1
((select a from t order by b limit 1) union (select 1) order by a limit 1) order by 1
select (select a from t order by b limit 1), exists (select 1), not exists (select 1), a not in (select 1), a = any (select 1), a <> all (select 1), a not like 'a' escape '!', a not regexp 'a' from t, lateral (select 1) d (x)
insert low_priority ignore t set a = 1, b = default on duplicate key update a = values(a)
insert into t (a) values (1), (2) as new on duplicate key update a = new.a
insert t (a) value (1) as new (x) on duplicate key update a = x
insert into t (a) (select 1)
insert into t (a) with c as (select 1) table c
insert into t partition (p) (a) (with c as (select 1) select * from c)
with c as (select 1) update low_priority ignore t as x set x.a := 1 where a = 1 order by a limit 1
with c as (select 1) delete low_priority quick ignore from t as x where a = 1 order by a desc limit 1
delete x.* from t x where a = 1
delete from x using t as x where a = 1
select match (a, b) against ('x' in natural language mode with query expansion), match(a) against ('x' in boolean mode), match (a) against ('x' with query expansion) from t
select case a when 1 then 2 else 3 end, if(a,b,c), left(a,1), insert(a,1,2,'x'), replace(a,'a','b'), default(a), interval(1,2), get_format(date,'EUR'), timestamp(a), date(a), collation(a), charset(a), ascii(a), database(), var_samp(a), session_user(), sysdate(), substr(a from 1), adddate(a, interval 1 day), convert_tz(a,b,c), cast(a at time zone '+00:00' as datetime) from t
select t.*, db.t.*, t.select, t.`a`, status.`a`, rank.`a`, t . a, t. a, 100. as pct, order.id from t where 1. and 2 limit 1 offset 2
select a from t group by false order by true
select '\0', `a b` as `it's`, `select`, a as 'from', order.n from `order`
