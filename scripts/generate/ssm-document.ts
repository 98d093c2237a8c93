import { parse, parseDocument } from 'yaml';
import { readSource } from './repository.js';

const TEMPLATE = 'deploy/aws/cloudformation.yaml';

/**
 * CloudFormation cannot include a local file, and a copy of the Terraform module's folder must be
 * whole. The rest of each is written by hand.
 */
export async function generate(): Promise<Record<string, string>> {
  const document: unknown = parse(readSource('deploy/aws/ssm-document.yaml'));
  const template = parseDocument(readSource(TEMPLATE));
  template.setIn(['Resources', 'Document', 'Properties', 'Content'], template.createNode(document));
  return {
    [TEMPLATE]: template.toString({ lineWidth: 0 }),
    'deploy/terraform/document.json': JSON.stringify(document),
  };
}
