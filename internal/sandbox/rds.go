package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"splitter/internal/sandbox/wire"
)

// applyPending is the RDS update handler: it applies at once, and reboots for a parameter group (F63).
func (r *Region) applyPending(res *resource) {
	if res.database.PendingChange || res.database.PendingReboot {
		r.logEffect(Rebooted, res)
	}
	res.database.PendingChange, res.database.PendingReboot = false, false
}

func (state Database) applyStatus() string {
	if state.PendingReboot {
		return "pending-reboot"
	}
	return "in-sync"
}

func (state Database) describe(statusField string) wire.Fields {
	return wire.Fields{
		wire.Text(statusField, cmp.Or(state.Status, "available")),
		wire.Group("PendingModifiedValues", wire.When(state.PendingChange, wire.Text("EngineVersion", "99.1"))),
	}
}

// describeDatabases lists the instances or clusters; kind is DBInstance or DBCluster.
func (r *Region) describeDatabases(in wire.Form, kind string, describe func(*resource) wire.Fields) (wire.Fields, error) {
	id := in.Get(kind + "Identifier")
	id = id[strings.LastIndex(id, ":")+1:] // an ARN ends in the identifier
	// Neptune and DocumentDB share RDS's management API.
	served := []string{"AWS::RDS::" + kind, "AWS::Neptune::" + kind, "AWS::DocDB::" + kind}
	found := slices.DeleteFunc(slices.Clone(r.resources), func(res *resource) bool {
		isAnother := id != "" && !strings.EqualFold(res.physicalID, id)
		return res.deleted || !slices.Contains(served, res.typ()) || isAnother
	})
	if id != "" && len(found) == 0 {
		code := map[string]string{"DBInstance": "DBInstanceNotFound", "DBCluster": "DBClusterNotFoundFault"}[kind]
		return nil, &wire.Error{Status: 404, Code: code, Message: kind + " " + id + " not found."}
	}
	page, next, err := wire.Page(found, in.Get("Marker"), pageSize)
	var entries wire.Fields
	for _, res := range page {
		entries = append(entries, wire.Group(kind, append(describe(res),
			wire.Text(kind+"Identifier", res.physicalID), wire.Text("Engine", res.live.Get("Engine").Scalar()))...))
	}
	return wire.Fields{wire.Group(kind+"s", entries...), wire.Text("Marker", next)}, err
}

func (r *Region) describeDBInstances(in wire.Form) (wire.Fields, error) {
	return r.describeDatabases(in, "DBInstance", func(res *resource) wire.Fields {
		return append(res.database.describe("DBInstanceStatus"),
			wire.Text("DBClusterIdentifier", res.live.Get("DBClusterIdentifier").Scalar()),
			wire.Group("DBParameterGroups", wire.Group("DBParameterGroup",
				wire.Text("DBParameterGroupName", cmp.Or(res.live.Get("DBParameterGroupName").Scalar(), "default")),
				wire.Text("ParameterApplyStatus", res.database.applyStatus()))))
	})
}

func (r *Region) describeDBClusters(in wire.Form) (wire.Fields, error) {
	return r.describeDatabases(in, "DBCluster", func(cluster *resource) wire.Fields {
		var members wire.Fields
		for _, res := range r.resources {
			if !res.deleted && res.typ() == dbInstanceType && res.live.Get("DBClusterIdentifier").Scalar() == cluster.physicalID {
				members = append(members, wire.Group("DBClusterMember",
					wire.Text("DBInstanceIdentifier", res.physicalID), wire.Bool("IsClusterWriter", len(members) == 0),
					wire.Text("DBClusterParameterGroupStatus", cluster.database.applyStatus())))
			}
		}
		return append(cluster.database.describe("Status"), wire.Group("DBClusterMembers", members...),
			wire.Text("DBClusterParameterGroup", cmp.Or(cluster.live.Get("DBClusterParameterGroupName").Scalar(), "default")))
	})
}
