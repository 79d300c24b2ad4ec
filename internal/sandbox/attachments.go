package sandbox

import (
	"splitter/internal/cfn"
)

// attachmentPoints name the lists on other resources that this one adds an entry to, as "property id".
func attachmentPoints(res *resource) []string {
	var property string
	var hosts *cfn.Node
	switch res.typ() {
	case "AWS::EC2::SecurityGroupIngress":
		property, hosts = "SecurityGroupIngress", res.live.Get("GroupId")
	case "AWS::EC2::SecurityGroupEgress":
		property, hosts = "SecurityGroupEgress", res.live.Get("GroupId")
	case "AWS::IAM::Policy":
		property, hosts = "Policies", res.live.Get("Roles")
	case "AWS::IAM::RolePolicy":
		property, hosts = "Policies", res.live.Get("RoleName")
	}
	var points []string
	for _, host := range hosts.Strings() {
		points = append(points, property+" "+host)
	}
	return points
}

// withAttachments adds to a role's or a group's lists the entries that other resources put there.
func (r *Region) withAttachments(host *resource, properties *cfn.Node, counts func(property string, attachment *resource) bool) *cfn.Node {
	for _, property := range []string{"Policies", "SecurityGroupIngress", "SecurityGroupEgress"} {
		for _, attachment := range r.slots[property+" "+host.physicalID] {
			if attachment.emptied || !counts(property, attachment) {
				continue
			}
			entry := attachment.live
			for _, pointer := range []string{"GroupId", "Roles", "RoleName", "Users", "Groups"} {
				entry = with(entry, pointer, nil)
			}
			existing := properties.Get(property).Elements()
			properties = with(properties, property, cfn.NewList(append(existing[:len(existing):len(existing)], entry)...))
		}
	}
	return properties
}
