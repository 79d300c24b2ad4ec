// The example app as a person would first split it, and with "pinned" as diff tells them to.
const cdk = require('aws-cdk-lib');
const dynamodb = require('aws-cdk-lib/aws-dynamodb');
const ec2 = require('aws-cdk-lib/aws-ec2');
const lambda = require('aws-cdk-lib/aws-lambda');

const app = new cdk.App({ outdir: 'by-hand', context: { 'aws:cdk:enable-path-metadata': true } });
const stack = (name) => new cdk.Stack(app, name, { tags: { team: 'shop' } });
const [network, data, shop] = [stack('shop-network'), stack('shop-data'), stack('shop')];

const vpc = new ec2.Vpc(network, 'Vpc', {
  maxAzs: 1,
  subnetConfiguration: [{ name: 'private', subnetType: ec2.SubnetType.PRIVATE_ISOLATED }],
});
vpc.addGatewayEndpoint('DynamoDb', { service: ec2.GatewayVpcEndpointAwsService.DYNAMODB });
const group = new ec2.SecurityGroup(network, 'CheckoutGroup', { vpc });

const orders = new dynamodb.Table(data, 'Orders', {
  partitionKey: { name: 'id', type: dynamodb.AttributeType.STRING },
  billingMode: dynamodb.BillingMode.PAY_PER_REQUEST,
});

orders.grantWriteData(new lambda.Function(shop, 'Checkout', {
  runtime: lambda.Runtime.NODEJS_22_X,
  handler: 'index.handler',
  code: lambda.Code.fromAsset('handler'),
  environment: { ORDERS_TABLE: orders.tableName },
  vpc,
  securityGroups: [group],
}));

if (process.argv[2] === 'pinned') {
  group.node.defaultChild.overrideLogicalId('CheckoutSecurityGroup8D387108');
  group.node.defaultChild.addPropertyOverride('GroupDescription', 'Automatic security group for Lambda Function shopCheckoutE20C17D4');
}
app.synth();
