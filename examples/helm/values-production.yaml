platform: production
dailyCap: 20
