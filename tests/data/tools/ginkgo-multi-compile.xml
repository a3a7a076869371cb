<?xml version="1.0" encoding="UTF-8"?>
  <testsuites tests="1" disabled="0" errors="0" failures="0" time="0.000255309">
      <testsuite name="" package="/src/shop/broken" tests="0" disabled="0" skipped="0" errors="0" failures="0" time="0" timestamp="0001-01-01T00:00:00">
          <properties>
              <property name="SuiteSucceeded" value="false"></property>
              <property name="SuiteHasProgrammaticFocus" value="false"></property>
              <property name="SpecialSuiteFailureReason" value="Failed to compile broken:&#xA;&#xA;# example.com/shop/broken [example.com/shop/broken.test]&#xA;./b_test.go:3:13: cannot use &#34;a&#34; (untyped string constant) as int value in variable declaration&#xA;"></property>
              <property name="SuiteLabels" value="[]"></property>
              <property name="SuiteSemVerConstraints" value="[]"></property>
              <property name="SuiteComponentSemVerConstraints" value="[]"></property>
              <property name="RandomSeed" value="1798285109"></property>
              <property name="RandomizeAllSpecs" value="false"></property>
              <property name="LabelFilter" value=""></property>
              <property name="SemVerFilter" value=""></property>
              <property name="FocusStrings" value=""></property>
              <property name="SkipStrings" value=""></property>
              <property name="FocusFiles" value=""></property>
              <property name="SkipFiles" value=""></property>
              <property name="FailOnPending" value="false"></property>
              <property name="FailOnEmpty" value="false"></property>
              <property name="FailFast" value="false"></property>
              <property name="FlakeAttempts" value="0"></property>
              <property name="DryRun" value="false"></property>
              <property name="ParallelTotal" value="1"></property>
              <property name="OutputInterceptorMode" value=""></property>
          </properties>
      </testsuite>
      <testsuite name="Cart Suite" package="/src/shop/cart" tests="1" disabled="0" skipped="0" errors="0" failures="0" time="0.000255309" timestamp="2026-12-26T11:38:30">
          <properties>
              <property name="SuiteSucceeded" value="true"></property>
              <property name="SuiteHasProgrammaticFocus" value="false"></property>
              <property name="SpecialSuiteFailureReason" value=""></property>
              <property name="SuiteLabels" value="[]"></property>
              <property name="SuiteSemVerConstraints" value="[]"></property>
              <property name="SuiteComponentSemVerConstraints" value="[]"></property>
              <property name="RandomSeed" value="1798285109"></property>
              <property name="RandomizeAllSpecs" value="false"></property>
              <property name="LabelFilter" value=""></property>
              <property name="SemVerFilter" value=""></property>
              <property name="FocusStrings" value=""></property>
              <property name="SkipStrings" value=""></property>
              <property name="FocusFiles" value=""></property>
              <property name="SkipFiles" value=""></property>
              <property name="FailOnPending" value="false"></property>
              <property name="FailOnEmpty" value="false"></property>
              <property name="FailFast" value="false"></property>
              <property name="FlakeAttempts" value="0"></property>
              <property name="DryRun" value="false"></property>
              <property name="ParallelTotal" value="1"></property>
              <property name="OutputInterceptorMode" value=""></property>
          </properties>
          <testcase name="[It] Cart opens [shop]" classname="Cart Suite" status="passed" time="0.000145393">
              <system-err>&gt; Enter [It] opens - /src/shop/cart/cart_test.go:21 @ 12/26/26 11:38:30.383&#xA;STEP: turning the key - /src/shop/cart/cart_test.go:21 @ 12/26/26 11:38:30.383&#xA;&lt; Exit [It] opens - /src/shop/cart/cart_test.go:21 @ 12/26/26 11:38:30.383 (0s)&#xA;</system-err>
          </testcase>
      </testsuite>
  </testsuites>