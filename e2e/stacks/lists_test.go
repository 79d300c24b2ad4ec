package stacks_test

import "testing"

func TestTheRangesOfADualStackVPCCrossStacks(t *testing.T) {
	j := deployed(t, `
Resources:
  Vpc: {Type: "AWS::EC2::VPC", Properties: {CidrBlock: 10.0.0.0/16}}
  Range: {Type: "AWS::EC2::VPCCidrBlock", Properties: {VpcId: !Ref Vpc, AmazonProvidedIpv6CidrBlock: true}}`+worker+`
          RANGE: !Select [0, !GetAtt Vpc.Ipv6CidrBlocks]
    DependsOn: Range
`, nil)
	j.split()
	j.owns("shop-network", "Vpc", "Range")
	j.equal(j.variable("Worker", "RANGE"), "2001:db8:0:100::/56")
	j.rollBack()
}

func TestACachesListCrossesStacksUnderItsOlderSpelling(t *testing.T) {
	j := deployed(t, `
Resources:
  Cache: {Type: "AWS::ElastiCache::ReplicationGroup", Properties: {ReplicationGroupDescription: sessions, Engine: redis}}`+worker+`
          HOSTS: !Join [" ", !GetAtt Cache.ReadEndPoint.Addresses.List]
`, nil)
	j.split()
	j.owns("shop-data", "Cache")
	if links := j.plan.To.Links; len(links) != 1 || !links[0].List {
		t.Errorf("the links are %+v, want one list", links)
	}
}
