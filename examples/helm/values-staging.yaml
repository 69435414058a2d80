platform: staging
dailyCap: 1
