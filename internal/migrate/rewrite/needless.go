package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/rules"
)

// tuningActions only tell PostgreSQL how to store a table, or switch what DSQL never has.
var tuningActions = []pg.AlterTableType{
	pg.AlterTableType_AT_SetStatistics, pg.AlterTableType_AT_SetCompression, pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_ResetOptions,
	pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_ResetRelOptions, pg.AlterTableType_AT_ClusterOn, pg.AlterTableType_AT_DropCluster,
	pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_SetUnLogged, pg.AlterTableType_AT_SetTableSpace, pg.AlterTableType_AT_SetAccessMethod,
	pg.AlterTableType_AT_ReplicaIdentity, pg.AlterTableType_AT_DropOids,
	pg.AlterTableType_AT_DisableRowSecurity, pg.AlterTableType_AT_NoForceRowSecurity,
	pg.AlterTableType_AT_DisableTrig, pg.AlterTableType_AT_EnableTrig, pg.AlterTableType_AT_DisableTrigUser, pg.AlterTableType_AT_EnableTrigUser,
}

// idleSettings do not bear on what a script builds.
var idleSettings = []string{
	"statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout", "transaction_timeout", "client_min_messages",
	"check_function_bodies", "xmloption", "row_security", "escape_string_warning", "default_tablespace", "default_table_access_method",
	"default_with_oids", "default_toast_compression", "work_mem", "maintenance_work_mem", "max_parallel_maintenance_workers", "synchronous_commit",
}

// absentKinds are objects that DSQL cannot have. Where one is created, that is
// reported, and so nothing need be said where it is dropped, renamed or described.
var absentKinds = []pg.ObjectType{
	pg.ObjectType_OBJECT_EXTENSION, pg.ObjectType_OBJECT_TRIGGER, pg.ObjectType_OBJECT_EVENT_TRIGGER, pg.ObjectType_OBJECT_RULE,
	pg.ObjectType_OBJECT_POLICY, pg.ObjectType_OBJECT_MATVIEW, pg.ObjectType_OBJECT_AGGREGATE, pg.ObjectType_OBJECT_COLLATION,
	pg.ObjectType_OBJECT_PUBLICATION,
}

// leaveOut reports whether a refused statement is one that DSQL does without.
func leaveOut(node *pg.Node, rule *rules.Rule) (Rewrite, bool) {
	if rule == rules.SystemEntity {
		return changed("The statement is left out.", "DSQL keeps the schema public as it is. Keep what other roles must create or not see in a schema of your own."), true
	}
	switch n := node.Node.(type) {
	case *pg.Node_VariableSetStmt:
		set := n.VariableSetStmt
		if set.Name == "TRANSACTION" && len(set.Args) == 1 && set.Args[0].GetDefElem().GetDefname() == "transaction_isolation" {
			return changed(repeatableRead, ""), true
		}
		isDefault := set.Name == "standard_conforming_strings" && len(set.Args) == 1 && set.Args[0].GetAConst().GetSval().GetSval() == "on"
		return exact(), isDefault || slices.Contains(idleSettings, set.Name)
	case *pg.Node_VacuumStmt, *pg.Node_ReindexStmt, *pg.Node_ClusterStmt:
		return exact(), rule != rules.AnalyzeInBlock
	case *pg.Node_LockStmt:
		return changed("LOCK is left out.", "Nothing then keeps other connections from the table."), true
	case *pg.Node_DropStmt:
		return exact(), slices.Contains(absentKinds, n.DropStmt.RemoveType)
	case *pg.Node_RenameStmt:
		return exact(), slices.Contains(absentKinds, n.RenameStmt.RenameType)
	case *pg.Node_CommentStmt:
		return exact(), slices.Contains(absentKinds, n.CommentStmt.Objtype)
	case *pg.Node_AlterOwnerStmt:
		return exact(), slices.Contains(absentKinds, n.AlterOwnerStmt.ObjectType)
	}
	return Rewrite{}, false
}
