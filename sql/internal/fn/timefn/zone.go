package timefn

import (
	"time"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/datetime"
)

func registerZones(r *fn.Registry) {
	for _, zoneType := range fn.Args(types.Text, types.Interval) {
		addAtTimeZone(r, zoneType, types.TimestampTZ, types.Timestamp, datetime.Zone.OffsetAt)
		addAtTimeZone(r, zoneType, types.Timestamp, types.TimestampTZ, func(z datetime.Zone, wall datetime.Timestamp) int {
			return -z.WallOffset(wall)
		})
	}
	r.Scalar("timezone", fn.Args(types.Text, types.TimeTZ), types.TimeTZ, timeAtZone).Volatility = catalog.Stable
	r.Scalar("timezone", fn.Args(types.Interval, types.TimeTZ), types.TimeTZ, timeAtZone)

	columns := []types.Field{
		types.NewField("name", types.Text),
		types.NewField("abbrev", types.Text),
		types.NewField("utc_offset", types.Interval),
		types.NewField("is_dst", types.Bool),
	}
	addView(r, "pg_timezone_names", columns, zoneRows)
	addView(r, "pg_timezone_abbrevs", columns[1:], abbreviationRows)
}

func addAtTimeZone(r *fn.Registry, zoneType, from, to *types.Type, shift func(datetime.Zone, datetime.Timestamp) int) {
	r.Scalar("timezone", fn.Args(zoneType, from), to, func(c fn.Call, args []types.Value) (types.Value, error) {
		ts := timestamp.get(args[1])
		if !ts.Finite() {
			return args[1], nil
		}
		zone, err := zoneArgument(c, args[0])
		if err != nil {
			return types.Null, err
		}
		return timestamp.result(ts.Add(datetime.Interval{Micros: int64(shift(zone, ts)) * datetime.Second}, time.UTC))
	})
}

// timeAtZone takes a zone's present offset, since a time has no date.
func timeAtZone(c fn.Call, args []types.Value) (types.Value, error) {
	zone, err := zoneArgument(c, args[0])
	if err != nil {
		return types.Null, err
	}
	return types.NewTimeTZ(args[1].TimeTZ().In(zone.OffsetAt(datetime.FromGo(c.Format.Now)))), nil
}

// zoneArgument resolves a call's first argument: a name or an interval.
func zoneArgument(c fn.Call, v types.Value) (datetime.Zone, error) {
	if c.ArgTypes[0] == types.Interval {
		iv := v.Interval()
		if iv.Months != 0 || iv.Days != 0 {
			return datetime.Zone{}, pgerr.InvalidParameter(
				`interval time zone "%s" must not include months or days`, types.Interval.Text(v, c.Format))
		}
		return datetime.FixedZone(int(iv.Micros / datetime.Second)), nil
	}
	return fn.Cached(c.Site, v.Str(), datetime.FindZone)
}

// addView adds a system view, and the function of the same name behind it.
func addView(r *fn.Registry, name string, columns []types.Field, rows func(*fn.Env, func([]types.Value) error) error) {
	r.AddTable(&fn.SystemTable{Meta: catalog.Meta{Schema: catalog.PgCatalogID, Name: name}, Columns: columns, IsView: true, Rows: rows})
	r.Add(fn.Func{
		Name: name, Result: types.AnyRecord, Columns: columns, Volatility: catalog.Stable,
		Rows: func(c fn.Call, _ []types.Value, yield func([]types.Value) error) error { return rows(c.Env, yield) },
	})
}

func zoneRows(env *fn.Env, yield func([]types.Value) error) error {
	for _, name := range datetime.ZoneNames() {
		zone, _, ok := datetime.LoadZone(name)
		if !ok {
			continue
		}
		now := env.Format.Now.In(zone)
		abbreviation, offset := now.Zone()
		row := []types.Value{types.NewString(name), types.NewString(abbreviation), offsetValue(offset), types.NewBool(now.IsDST())}
		if err := yield(row); err != nil {
			return err
		}
	}
	return nil
}

func abbreviationRows(env *fn.Env, yield func([]types.Value) error) error {
	now := datetime.FromGo(env.Format.Now)
	for name, zone := range datetime.Abbreviations() {
		if err := yield([]types.Value{types.NewString(name), offsetValue(zone.OffsetAt(now)), types.NewBool(zone.SummerAt(now))}); err != nil {
			return err
		}
	}
	return nil
}

func offsetValue(offset int) types.Value {
	return types.NewInterval(datetime.Interval{Micros: int64(offset) * datetime.Second})
}
