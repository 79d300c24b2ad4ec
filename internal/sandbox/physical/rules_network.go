package physical

func networkRules() map[string]rule {
	return map[string]rule{
		"EC2::VPC": {id: "vpc-{hex17}", values: values{
			"CidrBlock": "{.CidrBlock|10.0.0.0/16}", "CidrBlockAssociations": "vpc-cidr-assoc-{hex17}", "Ipv6CidrBlocks": "",
			"DefaultNetworkAcl": "acl-{hex17}", "DefaultSecurityGroup": "sg-{hex17}",
		}},
		"EC2::Subnet": {id: "subnet-{hex17}", values: values{
			"AvailabilityZone": "{zone}", "Ipv6CidrBlocks": "{.Ipv6CidrBlock}", "NetworkAclAssociationId": "aclassoc-{hex17}",
		}},
		"EC2::VPCCidrBlock": {
			id: "vpc-cidr-assoc-{hex17}", values: values{"Ipv6CidrBlock": "{.Ipv6CidrBlock|2001:db8:0:100::/56}"},
		},
		"EC2::EIP":                         {id: "{ip}", values: values{"PublicIp": "{id}", "AllocationId": "eipalloc-{hex17}"}},
		"EC2::Route":                       {id: "{opaque}", values: values{"CidrBlock": "{destination}"}},
		"EC2::VPCGatewayAttachment":        {id: "{opaque}", values: values{"AttachmentType": "{gateway}"}},
		"EC2::VPCDHCPOptionsAssociation":   {id: "{.DhcpOptionsId}|{.VpcId}"},
		"EC2::SubnetRouteTableAssociation": {id: "rtbassoc-{hex17}", slot: "{.SubnetId}"},
		"EC2::SubnetNetworkAclAssociation": {id: "aclassoc-{hex17}", slot: "{.SubnetId}"},
		"EC2::NetworkAclEntry":             {id: "{opaque}", slot: "{.NetworkAclId}|{.RuleNumber}|{.Egress|false}"},
		"EC2::SecurityGroup": {
			name: "GroupName", id: "sg-{hex17}", slot: "{.VpcId|default}|{name}",
			values: values{"GroupId": "{id}", "VpcId": "{.VpcId|vpc-00000000}"},
		},
		"EC2::VPCEndpoint": {id: "vpce-{hex17}", values: values{
			"DnsEntries": "Z{up13}:{id}-{low8}.{region}.vpce.{suffix}", "NetworkInterfaceIds": "eni-{hex17},eni-{hex17.second}",
		}},
		"EC2::SecurityGroupIngress":      {id: "sgr-{hex17}"},
		"EC2::SecurityGroupEgress":       {id: "sgr-{hex17}"},
		"EC2::RouteTable":                {id: "rtb-{hex17}"},
		"EC2::InternetGateway":           {id: "igw-{hex17}"},
		"EC2::EgressOnlyInternetGateway": {id: "eigw-{hex17}"},
		"EC2::VPNGateway":                {id: "vgw-{hex17}"},
		"EC2::TransitGateway":            {id: "tgw-{hex17}"},
		"EC2::VPCPeeringConnection":      {id: "pcx-{hex17}"},
		"EC2::NatGateway":                {id: "nat-{hex17}"},
		"EC2::NetworkAcl":                {id: "acl-{hex17}"},
		"EC2::NetworkInterface":          {id: "eni-{hex17}"},
		"EC2::DHCPOptions":               {id: "dopt-{hex17}"},
		"EC2::FlowLog":                   {id: "fl-{hex17}"},
	}
}
