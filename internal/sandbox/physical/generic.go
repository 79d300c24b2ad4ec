package physical

import (
	"cmp"
	"strings"

	"splitter/internal/catalog"
)

const defaultNameLimit = 255

// generatedName is stack-logical-SUFFIX. As in AWS, the longer of the first two is cut to fit the type.
func (r resource) generatedName() string {
	stackName, logicalID, suffix := r.StackName, r.LogicalID, r.expand("{up12}")
	for len(stackName)+len(logicalID)+len(suffix)+2 > cmp.Or(r.rule.limit, defaultNameLimit) {
		if len(stackName) > len(logicalID) {
			stackName = stackName[:len(stackName)-1]
		} else {
			logicalID = logicalID[:len(logicalID)-1]
		}
	}
	name := strings.TrimRight(stackName, "-") + "-" + logicalID + "-" + suffix
	if r.property("FifoQueue") == "true" || r.property("FifoTopic") == "true" {
		name += ".fifo"
	}
	if r.rule.lower {
		return strings.ToLower(name)
	}
	return name
}

// opaqueID is the short id of older resource types, from which nothing can be learned.
func (r resource) opaqueID() string {
	const kept = 5
	return r.StackName[:min(len(r.StackName), kept)] + "-" + r.LogicalID[:min(len(r.LogicalID), kept)] + r.expand("-{up12}")
}

// invent makes up a value that looks like what its name suggests. Two names never share one, ports and
// flags apart, so that reading the wrong attribute shows.
func (r resource) invent(name string, kind catalog.AttributeKind) string {
	parts := strings.Split(strings.ToLower(r.Type), "::")
	service, noun := parts[min(1, len(parts)-1)], parts[len(parts)-1]
	lower := strings.ToLower(name)
	unique, _ := token("low12."+name, r.Serial)
	is := func(suffix string) bool { return strings.HasSuffix(strings.TrimSuffix(lower, "s"), suffix) }
	switch {
	case kind == catalog.Boolean:
		return "false"
	case is("port"):
		return cmp.Or(r.property("Port"), "443")
	case kind == catalog.Number:
		return "1"
	case lower == "arn" || lower == noun+"arn":
		if strings.HasPrefix(r.id, "arn:") {
			return r.id
		}
		return r.arn(service) + noun + "/" + r.name + r.expand("/{hex16}")
	case is("arn"):
		return r.arn(service) + noun + "/" + r.name + "/" + unique
	case is("url") || is("uri"):
		return "https://" + unique + "." + service + r.expand(".{region}.{suffix}")
	case is("ip") || is("ipaddres") || is("ipaddresse"):
		return r.privateIP()
	case is("addres") || is("endpoint") || is("domainname") || is("dnsname"):
		return unique + "." + service + r.expand(".{region}.{suffix}")
	case lower == "name" || lower == noun+"name":
		return r.name
	}
	return noun + "-" + unique
}

// arn is the start of a regional ARN, up to the colon before the resource.
func (r resource) arn(service string) string {
	return "arn:" + r.Partition + ":" + service + ":" + r.Region + ":" + r.Account + ":"
}
