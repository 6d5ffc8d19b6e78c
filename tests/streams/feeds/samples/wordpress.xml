<?xml version="1.0" encoding="UTF-8"?><rss version="2.0"
	xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:dc="http://purl.org/dc/elements/1.1/"
	xmlns:atom="http://www.w3.org/2005/Atom" xmlns:media="http://search.yahoo.com/mrss/"
	xmlns:slash="http://purl.org/rss/1.0/modules/slash/">
<channel>
	<title>Harbour Post</title>
	<atom:link href="https://post.example/feed/" rel="self" type="application/rss+xml" />
	<link>https://post.example</link>
	<image><url>https://post.example/logo.png</url><title>Harbour Post</title><link>https://post.example</link></image>
	<item>
		<title>Crews&#8217; strike ends &#038; ferries sail</title>
		<link>https://post.example/2026/03/strike/?utm_source=rss&#038;utm_medium=rss</link>
		<comments>https://post.example/2026/03/strike/#respond</comments>
		<dc:creator><![CDATA[Zoë Marsh]]></dc:creator>
		<pubDate>Mon, 02 Mar 2026 06:30:00 +0000</pubDate>
		<category><![CDATA[Ports &amp; Ferries]]></category>
		<category><![CDATA[unions]]></category>
		<guid isPermaLink="false">https://post.example/?p=41</guid>
		<description><![CDATA[Nine days &#8230;]]></description>
		<content:encoded><![CDATA[<p>Nine days
on, it is <em>over</em> <img src="https://post.example/72x72/26f4.png" alt="⛴" class="wp-smiley" /></p>
<script>track()</script><figure><img width="800" src="/uploads/quay.jpg" alt="" /></figure><p>The café reopens.</p>
<p>The post <a href="https://post.example/2026/03/strike/">Strike ends</a> appeared first on <a href="/">Harbour Post</a>.</p>]]></content:encoded>
		<slash:comments>3</slash:comments>
		<media:content url="https://0.gravatar.com/avatar/ab?s=96" medium="image"><media:title type="html">zoe</media:title></media:content>
	</item>
</channel>
</rss>
