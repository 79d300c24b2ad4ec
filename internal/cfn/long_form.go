package cfn

import "strings"

// LongForm gives a tree as a transform is given it, in which YAML's "!GetAtt Id.Attribute" is a list of two (F110).
func LongForm(n *Node) *Node {
	if name, argument := n.Call(); name == "Fn::GetAtt" && n.short {
		if id, attribute, found := strings.Cut(argument.Scalar(), "."); found {
			return Reference{Name: id, Attribute: attribute}.Node()
		}
	}
	return n.MapChildren(LongForm)
}
