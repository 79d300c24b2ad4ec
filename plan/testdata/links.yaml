# One reader of each kind of value that can cross stacks.
Parameters:
  Streaming:
    Type: String
    Default: 'yes'
Conditions:
  HasStream: !Equals [!Ref Streaming, 'yes']
Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.0.0.0/16

  # The table has a stream only at times.
  Orders:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: !Sub ${AWS::StackName}-orders
      BillingMode: PAY_PER_REQUEST
      StreamSpecification: !If [HasStream, {StreamViewType: NEW_IMAGE}, !Ref AWS::NoValue]

  Archive:
    Type: AWS::S3::Bucket
    Condition: HasStream

  Worker:
    Type: AWS::Lambda::Function
    DependsOn: Orders
    Properties:
      Timeout: 010  # stays as written
      Environment:
        Variables:
          TABLE: !Sub ${!Orders} is ${Orders}
          STREAM: !If [HasStream, !GetAtt Orders.StreamArn, none]
          ARCHIVE: !If [HasStream, !Ref Archive, none]
          RANGES: !Join [' ', !GetAtt Vpc.Ipv6CidrBlocks]
