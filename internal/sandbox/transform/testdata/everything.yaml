Transform: AWS::Serverless-2016-10-31
Parameters:
  Alias: {Type: String, Default: live}
  Stage: {Type: String, Default: v1}
Conditions:
  Enabled: !Equals [!Ref Stage, v1]
Globals:
  Function:
    Runtime: python3.13
    Handler: index.handler
    CodeUri: s3://code/app.zip
    Environment:
      Variables: {TABLE: !Ref Sessions}
Resources:
  Bucket: {Type: AWS::S3::Bucket}
  Logs: {Type: AWS::Logs::LogGroup}
  Pool: {Type: AWS::Cognito::UserPool}
  Queue: {Type: AWS::SQS::Queue}
  Dead: {Type: AWS::SQS::Queue}
  Topic: {Type: AWS::SNS::Topic}
  Bus: {Type: AWS::Events::EventBus, Properties: {Name: bus}}
  Stream: {Type: AWS::Kinesis::Stream}
  Network: {Type: AWS::EC2::VPC}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Network}}
  Sessions:
    Type: AWS::Serverless::SimpleTable
    DeletionPolicy: Retain
    Properties:
      PrimaryKey: {Name: token, Type: String}
  Shared:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: {Bucket: !Ref Bucket, Key: layer.zip}
      RetentionPolicy: Retain
  Worker:
    Type: AWS::Serverless::Function
    DependsOn: Logs
    DeletionPolicy: Delete
    UpdateReplacePolicy: Retain
    Metadata: {Owner: payments}
    Properties:
      AutoPublishAlias: !Ref Alias
      Layers: [!Ref Shared]
      Tracing: Active
      Tags: {team: payments}
      VpcConfig: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!GetAtt Network.DefaultSecurityGroup]}
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt Dead.Arn}
      DeploymentPreference: {Type: AllAtOnce}
      Policies:
        - AmazonS3ReadOnlyAccess
        - DynamoDBCrudPolicy: {TableName: !Ref Sessions}
        - Statement: [{Effect: Allow, Action: "sns:Publish", Resource: !Ref Topic}]
        - !If [Enabled, {SQSPollerPolicy: {QueueName: !GetAtt Queue.QueueName}}, !Ref AWS::NoValue]
      Events:
        Jobs: {Type: SQS, Properties: {Queue: !GetAtt Queue.Arn, BatchSize: 5}}
        Records:
          Type: Kinesis
          Properties:
            Stream: !GetAtt Stream.Arn
            StartingPosition: LATEST
            DestinationConfig: {OnFailure: {Type: SNS, Destination: !Ref Topic}}
        News: {Type: SNS, Properties: {Topic: !Ref Topic}}
        Nightly: {Type: Schedule, Properties: {Schedule: rate(1 day)}}
        Orders: {Type: EventBridgeRule, Properties: {EventBusName: !Ref Bus, Pattern: {source: [shop]}}}
        List: {Type: Api, Properties: {Path: "/orders/{id}", Method: get}}
        Admin: {Type: Api, Properties: {Path: /admin, Method: any, RestApiId: !Ref Rest}}
        Quick: {Type: HttpApi}
        Named: {Type: HttpApi, Properties: {ApiId: !Ref Http, Path: /a, Method: post}}
  Hook:
    Type: AWS::Serverless::Function
    Properties:
      Events:
        Upload: {Type: S3, Properties: {Bucket: !Ref Bucket, Events: "s3:ObjectCreated:*"}}
        SignUp: {Type: Cognito, Properties: {UserPool: !Ref Pool, Trigger: [PreSignUp, PostConfirmation]}}
  Optional:
    Type: AWS::Serverless::Function
    Condition: Enabled
    Properties:
      Events:
        Removal: {Type: S3, Properties: {Bucket: !Ref Bucket, Events: ["s3:ObjectRemoved:*"]}}
        Extra: {Type: Api, Properties: {Path: /extra, Method: get}}
  Rest:
    Type: AWS::Serverless::Api
    Properties:
      StageName: prod
      Variables: {bucket: !Ref Bucket}
      Auth:
        Authorizers:
          Users: {UserPoolArn: !GetAtt Pool.Arn}
          Token: {FunctionArn: !GetAtt Hook.Arn}
  Http:
    Type: AWS::Serverless::HttpApi
    Properties:
      StageName: !Ref Stage
  Flow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Definition: {StartAt: Work, States: {Work: {Type: Task, Resource: !GetAtt Hook.Arn, End: true}}}
      Policies: [{LambdaInvokePolicy: {FunctionName: !Ref Hook}}]
      Events:
        Daily: {Type: Schedule, Properties: {Schedule: rate(1 day)}}
        Start: {Type: Api, Properties: {Path: /start, Method: post, RestApiId: !Ref Rest}}
  Rotation:
    Type: AWS::Serverless::Application
    Properties:
      Location: {ApplicationId: "arn:aws:serverlessrepo:us-east-1:111111111111:applications/rotate", SemanticVersion: 1.0.0}
      Parameters: {subnet: !Ref Subnet}
Outputs:
  Alias: {Value: !Ref Worker.Alias}
  Version: {Value: !GetAtt Worker.Version.Version}
  Layer: {Value: !Ref Shared}
  Text: {Value: !Sub "${Rest.Stage} ${Rest.Deployment} ${Http.Stage} ${Shared} ${!Shared} ${Worker.Version.Version}"}
