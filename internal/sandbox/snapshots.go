package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// takeSnapshot fixes what a new API deployment or function version will serve for as long as it lives (F79).
func (r *Region) takeSnapshot(res *resource) error {
	switch res.typ() {
	case restDeploymentType:
		return r.snapshotRESTAPI(res)
	case httpDeploymentType:
		res.snapshot = cfn.NewMap()
		for _, route := range r.liveWith(httpRouteType, "ApiId", res.property("ApiId")) {
			res.snapshot = res.snapshot.With(route.property("RouteKey"), route.live)
		}
	case versionType:
		if function := r.findResource(functionType, functionName(res.property("FunctionName"))); function != nil {
			res.snapshot = function.live
		}
	}
	return nil
}

func (r *Region) snapshotRESTAPI(deployment *resource) error {
	apiID := deployment.property("RestApiId")
	deployment.snapshot = cfn.NewMap()
	for _, method := range r.liveWith(methodType, "RestApiId", apiID) {
		route := method.property("HttpMethod") + " " + cmp.Or(r.apiPath(apiID, method.property("ResourceId")), "/")
		deployment.snapshot = deployment.snapshot.With(route, method.live)
	}
	api := r.findResource(restAPIType, apiID)
	if api == nil {
		return nil
	}
	for _, source := range []string{"Body", "BodyS3Location", "CloneFrom"} {
		deployment.snapshot = with(deployment.snapshot, source, api.live.Get(source))
	}
	if len(deployment.snapshot.Entries()) == 0 && !deployment.owner.mayMakeMethods() {
		return statusReason("The REST API doesn't contain any methods")
	}
	return nil
}

// mayMakeMethods spares a deployment that races its stack's methods, or whose methods are made out of the sandbox's sight.
func (st *liveStack) mayMakeMethods() bool {
	return slices.ContainsFunc(st.deployed.order, func(def *definition) bool {
		return def.typ == methodType || def.typ == stackType || catalog.IsCustom(def.typ)
	})
}

// apiPath is "" for the root, and for a resource that the sandbox did not make.
func (r *Region) apiPath(apiID, resourceID string) string {
	for _, part := range r.liveWith(apiResourceType, "RestApiId", apiID) {
		if part.ref == resourceID {
			return r.apiPath(apiID, part.property("ParentId")) + "/" + part.property("PathPart")
		}
	}
	return ""
}

func functionName(nameOrARN string) string {
	if _, name, isARN := strings.Cut(nameOrARN, "function:"); isARN {
		return name
	}
	return nameOrARN
}

// serves gives a resource's own snapshot, or the one that a stage or an alias points at.
func (r *Region) serves(res *resource) *cfn.Node {
	var snapshotType, id string
	switch res.typ() {
	case restStageType:
		snapshotType, id = restDeploymentType, res.property("DeploymentId")
	case httpStageType:
		snapshotType, id = httpDeploymentType, res.property("DeploymentId")
	case aliasType:
		snapshotType = versionType
		id = r.arn("lambda", "function:"+functionName(res.property("FunctionName"))+":"+res.property("FunctionVersion"))
	default:
		return res.snapshot
	}
	for _, target := range r.liveOfType(snapshotType) {
		if target.ref == id {
			return target.snapshot
		}
	}
	return nil
}
