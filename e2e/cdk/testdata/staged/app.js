// A stage with the stack to split, and another that depends on it.
const cdk = require('aws-cdk-lib');
const { CfnInclude } = require('aws-cdk-lib/cloudformation-include');

const stage = new cdk.Stage(new cdk.App(), 'prod');
const shop = new cdk.Stack(stage, 'shop');
new CfnInclude(shop, 'Whole', { templateFile: 'whole.json' });

const reports = new cdk.Stack(stage, 'reports');
new cdk.CfnResource(reports, 'Topic', { type: 'AWS::SNS::Topic', properties: { DisplayName: cdk.Fn.importValue('prod-shop-table') } });
reports.addDependency(shop);
