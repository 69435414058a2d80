platform: default
mailbox: invoices@example.com
dailyCap: 10
