/** The workflow asked for something that it may not have. It is journalled, and thrown at the workflow's own line. */
export class Refusal extends Error {}
