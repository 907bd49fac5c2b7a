"""Pictures, videos and pages of poses."""
