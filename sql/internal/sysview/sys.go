package sysview

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/pgcatalog"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

// clusterSizeLimit is DSQL's default quota of storage, in bytes.
const clusterSizeLimit = 10 << 40

func registerSys(r *fn.Registry) {
	registerJobs(r)
	for _, f := range []*fn.Func{
		addStable(r, "dsql_major_version", nil, types.Int4, constant(types.NewInt(1))),
		addStable(r, "current_session_id", nil, types.Text, func(c fn.Call, _ []types.Value) (types.Value, error) {
			return types.NewString(c.Session.Identity().SessionID), nil
		}),
		// No connection has an IAM identity.
		addStable(r, "iam_session_user", nil, types.Text, constant(types.Null)),
		addVolatile(r, "cluster_size", nil, types.Int8, databaseSize),
		addStable(r, "cluster_size_limit", nil, types.Int8, constant(types.NewInt(clusterSizeLimit))),
		r.Scalar("uuid_to_base32_str", fn.Args(types.UUID), types.Text, uuidToBase32),
		r.Scalar("base32_str_to_uuid", fn.Args(types.Text), types.UUID, base32ToUUID),
	} {
		f.Schema = catalog.SysID
	}
	for _, name := range pgcatalog.UndescribedSysRoutines {
		addVolatile(r, name, nil, types.Void, func(fn.Call, []types.Value) (types.Value, error) {
			return types.Null, pgerr.NotImplemented("the function sys.%s", name)
		}).Schema = catalog.SysID
	}
}

func uuidToBase32(_ fn.Call, args []types.Value) (types.Value, error) {
	return types.NewString(jobs.IDEncoding.EncodeToString([]byte(args[0].Str()))), nil
}

func base32ToUUID(_ fn.Call, args []types.Value) (types.Value, error) {
	if _, err := jobs.ParseID(args[0].Str()); err != nil {
		return types.Null, rules.MalformedJobID.Err()
	}
	raw, err := jobs.IDEncoding.DecodeString(args[0].Str())
	return types.NewString(string(raw)), err
}
